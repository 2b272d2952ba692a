// Requests that wait for a person, shown on every screen.
import { capital, html, Icon, may, t, useState, useStore } from "../kit/index.js";
import { decide } from "../lib/home.js";
import { useArmed } from "../lib/hooks.js";

function Approval({ approval }) {
  const [busy, setBusy] = useState(false);
  const armed = useArmed();
  const mayApprove = may(approval.role);
  const answer = (approve) => async () => {
    setBusy(true);
    await decide(approval, approve);
    setBusy(false);
  };
  return html`<li>
    <${Icon} name="lock" />
    <p>
      <strong>${capital(approval.summary)}?</strong>
      ${
        mayApprove
          ? t("Asked by {asked_by}", approval)
          : t("Ask someone of the household to approve it.")
      }
    </p>
    <fieldset class="choices" disabled=${busy || !armed}>
      <button onClick=${answer(false)}>${mayApprove ? t("Decline") : t("Withdraw")}</button>
      ${
        mayApprove &&
        html`<button class="primary" onClick=${answer(true)}>${t("Approve")}
        </button>`
      }
    </fieldset>
  </li>`;
}

/** Any change to the list moves its cards, so all of them are made anew, and wait to be armed. */
export function Approvals() {
  const approvals = useStore((state) => state.approvals);
  const list = approvals.map(({ id }) => id).join();
  return html`<ul class="approvals" aria-label=${t("Waiting for approval")} aria-live="polite">
    ${approvals.map((item) => html`<${Approval} key="${item.id} ${list}" approval=${item} />`)}
  </ul>`;
}
