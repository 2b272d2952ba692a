"""`GET /api/v1/metrics`, in Prometheus's text format. State is read only when asked for."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import HOST, STATUS
from homeagent_edge.sdk import Event, Plugin, Request, Response, Role, Sdk
from homeagent_edge.support.pacing import paced

Samples = Mapping[tuple[str, ...], float]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def _family(name: str, text: str, labels: tuple[str, ...], samples: Samples) -> Iterator[str]:
    yield f"# HELP {name} {text}"
    yield f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}"
    for values, number in list(samples.items()):  # the counters go on meanwhile
        pairs = (f'{k}="{v.translate(_ESCAPES)}"' for k, v in zip(labels, values, strict=True))
        series = f"{name}{{{','.join(pairs)}}}" if labels else name
        yield f"{series} {float(number)!r}"


def _resident() -> Samples:
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/status").read_text().splitlines():
            if line.startswith("VmRSS:"):
                return {(): int(line.split()[1]) * 1024}
    return {}


class MetricsPlugin(Plugin):
    async def start(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._turns: Counter[tuple[str, ...]] = Counter()
        self._tools: Counter[tuple[str, ...]] = Counter()
        self._actions: Counter[tuple[str, ...]] = Counter()
        sdk.events.subscribe("agent_output", self._count_turn)
        sdk.events.subscribe("tool_call", self._count_tool)
        sdk.events.subscribe("action", self._count_action)
        sdk.routes.add("GET", "/api/v1/metrics", self._scrape, role=Role.MEMBER)

    def _count_turn(self, event: Event) -> None:
        if not event.payload.get("follow_up"):
            self._turns[(event.payload["route"],)] += 1

    def _count_tool(self, event: Event) -> None:
        call = event.payload
        # Names that a model made up would grow the table without end.
        self._tools[call["tool"] if call["plugin"] else "unknown", call["status"]] += 1

    def _count_action(self, event: Event) -> None:
        self._actions[(event.payload["action"].status,)] += 1

    async def _scrape(self, request: Request) -> Response:
        """Figures in Prometheus's text format."""
        services = self._sdk.services
        devices = home.devices() if (home := services.find(HOME)) else []
        named = ("device", "name", "area")
        families: list[tuple[str, str, tuple[str, ...], Samples]] = [
            ("process_cpu_seconds_total", "CPU time of the hub.", (), {(): time.process_time()}),
            ("process_resident_memory_bytes", "Memory of the hub alone.", (), _resident()),
            ("homeagent_turns_total", "Sentences answered.", ("route",), self._turns),
            ("homeagent_tool_calls_total", "Tool calls.", ("tool", "status"), self._tools),
            ("homeagent_actions_total", "Commands to devices.", ("status",), self._actions),
            (
                "homeagent_notices",
                "Standing problems.",
                (),
                {(): len(services.get(STATUS).notices())},
            ),
            (
                "homeagent_plugin_running",
                "Whether a plugin runs.",
                ("plugin",),
                {(plugin.name,): plugin.enabled for plugin in services.get(HOST).plugins()},
            ),
            (
                "homeagent_device_available",
                "Whether a device is within reach.",
                named,
                {(d.id, d.name, d.area or ""): d.available for d in devices},
            ),
            (
                "homeagent_device_state",
                "Numbers and booleans that devices within reach last reported.",
                (*named, "property"),
                {
                    (d.id, d.name, d.area or "", name): value
                    for d in devices
                    for name, value in d.state.items()
                    if d.available and isinstance(value, int | float)
                },
            ),
        ]
        lines = (line for family in families for line in _family(*family))
        text = "".join([f"{line}\n" async for line in paced(lines)])
        return Response(text.encode(), content_type="text/plain; version=0.0.4; charset=utf-8")
