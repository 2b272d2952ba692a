"""Makes alerts of requests for approval, and of promises that the hub has given up."""

from homeagent_edge.contracts.alerts import PAGES, Alert
from homeagent_edge.contracts.kernel import APPROVALS, AUTH, STATUS, Notice
from homeagent_edge.sdk import Event, Role, Sdk
from homeagent_edge.text.words import sentence

from .service import AlertService

GATHER_SECONDS = 1
MAX_JOINED = 5
REPEAT_SECONDS = 3600


class Approvals:
    def __init__(self, sdk: Sdk, service: AlertService) -> None:
        self._sdk, self._service = sdk, service
        sdk.events.subscribe("approval", self._on_approval)
        service.withdraw_those(lambda alert: alert.key.startswith("approval "))  # of the last run

    def _on_approval(self, event: Event) -> None:
        services, key = self._sdk.services, f"approval {event.payload['id']}"
        auth, pages = services.get(AUTH), services.find(PAGES)
        pending = services.get(APPROVALS).visible_to(auth.owner())
        if not (approval := next((one for one in pending if one.id == event.payload["id"]), None)):
            self._service.withdraw(key)
            return
        able = [user for user in auth.users() if user.role.covers(approval.role)]
        if pages and any(u.name == approval.asked_by and pages.is_open(u.id) for u in able):
            return  # they are looking at the question
        text = sentence(f"{approval.asked_by} asks to {approval.summary}")
        self._service.send(
            Alert(
                f"{text} Approve or decline it on the page.",
                urgency="urgent",
                role=approval.role,
                title="Approval needed",
                key=key,
                shown=True,
                expires=approval.expires - self._sdk.clock.time(),
            )
        )


class Reports:
    """What comes at once, as after an outage, is one alert. The same news waits an hour."""

    def __init__(self, sdk: Sdk, service: AlertService) -> None:
        self._sdk, self._service = sdk, service
        self._gathered: dict[tuple[str | None, Role], list[str]] = {}
        self._told: dict[tuple[str | None, str], float] = {}
        sdk.own(sdk.services.get(STATUS).watch_reports(self._on_report))

    def _on_report(self, notice: Notice) -> None:
        now = self._sdk.clock.monotonic()
        self._told = {news: at for news, at in self._told.items() if now - at < REPEAT_SECONDS}
        if notice.plugin == self._sdk.name or (notice.audience, notice.text) in self._told:
            return
        self._told[notice.audience, notice.text] = now
        if not self._gathered:
            self._sdk.spawn(self._send_soon())
        role = notice.role if notice.role is Role.OWNER else Role.MEMBER
        self._gathered.setdefault((notice.audience, role), []).append(notice.text)

    async def _send_soon(self) -> None:
        try:
            await self._sdk.clock.sleep(GATHER_SECONDS)
        finally:  # also if the hub is stopping: the next run sends them
            gathered, self._gathered = self._gathered, {}
            for (to, role), texts in gathered.items():
                rest = len(texts) - MAX_JOINED
                lines = [*texts[:MAX_JOINED], *[f"The page shows {rest} more."] * (rest > 0)]
                alert = Alert("\n".join(lines), to, private=True, role=role, shown=True)
                self._service.send(alert)
