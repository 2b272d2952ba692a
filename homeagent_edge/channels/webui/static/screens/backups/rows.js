import { ago, html, List, Row, Section, t, useLoad } from "../../kit/index.js";

/** The ways from System to the screens for keeping the hub alive. */
export function UpkeepRows() {
  const latest = useLoad("/backups").data?.backups[0];
  const backups = latest
    ? t("The latest was made {ago}", { ago: ago(latest.created) })
    : t("Made every night");
  return html`<${Section} title=${t("Upkeep")}>
    <${List}>
      <${Row} icon="download" title=${t("Backups")} detail=${backups} to=${["backups"]} />
      <${Row} icon="refresh" title=${t("Update")} detail=${t("Install a new version of the hub")}
        to=${["update"]} />
      <${Row} icon="plug" title=${t("Broker and Zigbee")}
        detail=${t("Logins for devices, and the Zigbee stick")} to=${["appliance"]} />
      <${Row} icon="search" title=${t("Doctor")} detail=${t("Find out what is wrong")}
        to=${["doctor"]} />
    <//>
  <//>`;
}
