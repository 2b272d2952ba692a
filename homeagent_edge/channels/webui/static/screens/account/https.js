// HTTPS: an owner switches it on, and each phone is shown how to trust the hub.
import {
  api,
  Button,
  Card,
  capital,
  confirm,
  Empty,
  Field,
  Form,
  html,
  Icon,
  List,
  Loaded,
  Loading,
  may,
  Notice,
  Page,
  Row,
  Section,
  Segments,
  Sheet,
  Switch,
  t,
  toast,
  useLoad,
  usePoll,
  useState,
} from "../../kit/index.js";
import { SomeSettings } from "../settings/form.js";
import { Fold, saveSetting } from "../shared/parts.js";

const POLL_MS = 1000;

function thisDevice() {
  const { userAgent, maxTouchPoints } = navigator;
  if (/Android/.test(userAgent)) return "android";
  return /iPhone|iPad/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1)
    ? "iphone"
    : "computer";
}

const steps = () => ({
  iphone: [
    t("In Safari, download the hub's certificate, and tap Allow."),
    t("Open Settings, tap Profile Downloaded, then Install."),
    t(
      "In Settings, go to General, About, Certificate Trust Settings, and switch on “HomeAgent hub authority”.",
    ),
  ],
  android: [
    t(
      "Download the hub's certificate. If the phone says that it must be installed in Settings, close that message.",
    ),
    t(
      "Open Settings and search for “CA certificate”. It is usually under Security, Encryption and credentials, Install a certificate.",
    ),
    t("Tap Install anyway, and pick the file from Downloads."),
  ],
  computer: [
    t("Download the hub's certificate."),
    t(
      "Open the file. On Windows, install it under Trusted Root Certification Authorities. On a Mac, set it to Always Trust in Keychain Access.",
    ),
    t(
      "In Firefox or on Linux, import it in the browser's settings instead, under Certificates, Authorities.",
    ),
  ],
});

function Open({ https: { port, name, own_certificate: own } }) {
  // The hub's certificate holds these names and its addresses, but no alias from a router.
  const covered = own || /^(localhost|[\d.]+)$/.test(location.hostname);
  const href = `https://${covered ? location.hostname : name}:${port}/`;
  return html`<a class="button primary" href=${href}><${Icon} name="shield" />
    ${t("Open the secure page")}</a>`;
}

function Trust({ https }) {
  const [device, setDevice] = useState(thisDevice);
  const [first, ...rest] = steps()[device];
  return html`<${Section} title=${t("Trust the hub, once on each device")}
    note=${t(
      "The certificate can vouch only for addresses in a home network, never for a bank or any other public site.",
    )}>
    <${Segments} label=${t("Device")} value=${device} onValue=${setDevice}
      options=${[["iphone", "iPhone"], ["android", "Android"], ["computer", t("Computer")]]} />
    <ol class="card trust-steps">
      <li><p>${first}</p><a class="button" href="/authority.crt"><${Icon} name="download" />
        ${t("Download the certificate")}</a></li>
      ${rest.map((step) => html`<li><p>${step}</p></li>`)}
      <li><p>${t(
        "Open the secure page, and sign in there. If the browser warns you, a step above is not done yet.",
      )}
      </p><${Open} https=${https} /></li>
    </ol>
    <${Fold} title=${t("Check that it is your hub's")}>
      <p class="note">
        ${t(
          "Among the certificate's details, your device shows a SHA-256 fingerprint. It should be this one.",
        )}</p>
      <pre>${https.fingerprint?.toUpperCase().replaceAll(":", " ")}</pre>
    <//>
  <//>`;
}

function Own({ reload, onClose }) {
  const upload = async ({ certificate, key }) => {
    await api("PUT", "/https/certificate", {
      certificate: await certificate.text(),
      key: await key.text(),
    });
    onClose();
    toast(t("The hub now uses your certificate."));
    await reload();
  };
  return html`<${Sheet} title=${t("Your own certificate")} onClose=${onClose}>
    ${
      !isSecureContext &&
      html`<${Notice}>
        ${t(
          "This page is not secure yet, so others on your network could read the key as it is sent.",
        )}<//>`
    }
    <${Form} submit=${upload} label=${t("Upload")}>
      <${Field} label=${t("Certificate")} name="certificate" type="file"
        hint=${t("A PEM file with the full chain, such as fullchain.pem.")} required />
      <${Field} label=${t("Private key")} name="key" type="file"
        hint=${t("Not needed if it is in the certificate's file.")} />
    <//>
  <//>`;
}

function Advanced({ https, reload }) {
  const [uploading, upload] = useState(false);
  const drop = async () => {
    const text = t("An uploaded certificate is deleted. Each device must then trust the hub's.");
    if (await confirm({ title: t("Use the hub's certificate?"), text, action: t("Use the hub's") }))
      await api("DELETE", "/https/certificate").then(reload);
  };
  return html`<${Section} title=${t("If you have a domain name")}>
    <${List}>
      <${Row} icon="upload"
        title=${
          https.own_certificate ? t("Replace your certificate") : t("Use your own certificate")
        }
        onClick=${() => upload(true)} />
    <//>
    ${
      https.own_certificate &&
      html`<${Button} onClick=${drop}>
        ${t("Go back to the hub's certificate")}<//>`
    }
    <${Fold} title=${t("Names and port")}><${SomeSettings}
      keys=${["plugin.webui.hostnames", "plugin.webui.https_port"]} /><//>
    ${uploading && html`<${Own} reload=${reload} onClose=${() => upload(false)} />`}
  <//>`;
}

export default function Https() {
  const from = useLoad("/https", ["settings_changed", "notices_changed"]);
  const { enabled, port, problem, fingerprint, own_certificate: own } = from.data ?? {};
  const ready = enabled && port && (own || fingerprint);
  usePoll(from.reload, enabled && !ready && !problem && POLL_MS);
  const secure = location.protocol === "https:";
  const purpose = t(
    "It keeps passwords from others on your network, and lets a phone use its microphone here.",
  );
  const set = async (on) => {
    const text = t("You are using it now. Afterwards, open the hub at its plain http address.");
    if (
      !on &&
      secure &&
      !(await confirm({
        title: t("Switch off the secure connection?"),
        text,
        action: t("Switch it off"),
        danger: true,
      }))
    )
      return;
    await saveSetting("plugin.webui.https", on).then(from.reload);
  };
  const show = (https) => html`
    ${secure && html`<${Notice} tone="done">${t("This device is connected securely.")}<//>`}
    ${
      may("owner") &&
      html`<${Card}><div class="spread">
        <div><strong>HTTPS</strong><p class="note">${purpose}</p></div>
        <${Switch} label="HTTPS" checked=${enabled} onChange=${set} />
      </div><//>`
    }
    ${
      !may("owner") &&
      !enabled &&
      !secure &&
      html`<${Empty} icon="shield" title=${t("Not switched on yet")}>
        ${purpose} ${t("Ask the hub's owner to switch it on, under System.")}<//>`
    }
    ${problem && html`<${Notice} tone="failed">${capital(problem)}<//>`}
    ${enabled && !ready && !problem && html`<${Loading}>${t("Making a certificate…")}<//>`}
    ${ready && !own && html`<${Trust} https=${https} />`}
    ${
      ready &&
      own &&
      !secure &&
      html`<p class="lede">
        ${t("The hub uses your own certificate. Open it by the name that the certificate is for.")}
        </p><${Open} https=${https} />`
    }
    ${may("owner") && enabled && html`<${Advanced} https=${https} reload=${from.reload} />`}`;
  return html`<${Page} title=${t("Secure connection")} parent=${["account"]}><${Loaded}
    from=${from}>${show}<//><//>`;
}
