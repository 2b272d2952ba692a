"""Updates of the card's own programs: what root verifies, and how it follows the hub's trial."""

import json
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from homeagent_edge.upkeep import releases
from tests.image.standin import HELPER
from tests.support import ROOT, eventually, program
from tests.support.broker import Broker, Peer
from tests.upkeep.helper import Card
from tests.upkeep.publisher import Publisher
from tests.upkeep.service import answered

GENERATOR = next(ROOT.glob("image/stage-homeagent/**/system-generators/homeagent.sh"))
SETTINGS = "var/lib/zigbee2mqtt/configuration.yaml"


class Updatable:
    def __init__(self, root, folder):
        self.root, self.publisher = root, Publisher(folder)
        self.releases = root.path / "var/lib/homeagent/releases"
        self.releases.mkdir(parents=True)
        root.put("etc/homeagent/update-keys", self.publisher.keys.read_text())
        root.put("usr/lib/homeagent/version", "1.0\n")
        root.put(SETTINGS, "version: 4")
        (root.path / "usr/bin/openssl").symlink_to(program("openssl"))
        root.program("setpriv", 'shift; exec "$@"')
        shutil.copytree(ROOT / "systemd", folder / "stub/systemd")

    def bundle(self, version, node="#!/bin/sh\n", **options):
        programs = [self.root.path / "node", self.root.path / "zigbee"]
        self.root.put("node/bin/node", node)
        self.root.put("zigbee/node_modules/zigbee2mqtt/index.js", version)
        return self.publisher.stub(version, "", "--card", *programs, **options)

    def ask(self, op):
        command = [*HELPER, "--root", self.root.path, "--card"]
        return json.loads(subprocess.check_output(command, input=json.dumps({"op": op}).encode()))

    def stage(self, bundle):
        (self.releases / "incoming").write_bytes(bundle)
        return self.ask("card.stage")

    def hub_records(self, **state):
        releases.write(self.releases, releases.State(**state))

    def try_out(self, version):
        assert self.stage(self.bundle(version)) == {"version": version}
        self.hub_records(trial=releases.Trial(version, "", copies=1, card=True))
        assert self.ask("card.begin") == {}

    def hub_decides(self, version, outcome):
        self.hub_records(last=releases.Result(version, outcome, 0))

    def cut_power(self):
        shutil.rmtree(self.root.path / "run")
        assert self.ask("card.settle") == {}

    def zigbee2mqtt(self):
        """The version that systemd would start, by the real generator. None is the card's own."""
        out = self.root.path / "generated"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        script = GENERATOR.read_text().replace(" /run/", " run/").replace(" /opt/", " opt/")
        subprocess.run(["sh", "-ec", script, "generator", out], cwd=self.root.path, check=True)
        if not (unit := out / "zigbee2mqtt.service").exists():
            return None
        assert (out / "multi-user.target.wants/zigbee2mqtt.service").exists()
        lines = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
        assert (self.root.path / lines["ExecStart"].split()[0][1:]).stat().st_mode & 0o001
        return self.root.read(f"{lines['WorkingDirectory'][1:]}/index.js")


@pytest.fixture
def card(root, tmp_path):
    return Updatable(root, tmp_path)


def test_root_takes_only_a_newer_bundle_that_it_has_verified_itself(card, root):
    good = card.bundle("2.0")
    for bundle, why in [
        (card.bundle("2.0", key="other.pem"), "key that this card trusts"),
        (good[:40] + b"x" + good[41:], "key that this card trusts"),
        (good[:-1], "not signed"),
        (b"", "not signed"),
        (card.bundle("0.9"), "older than the card's 1.0"),
        (card.publisher.stub("2.0"), "lacks /opt/node"),
        (card.bundle("2.0", node="#!/bin/sh\necho wrong machine >&2; exit 1"), "wrong machine"),
    ]:
        assert why in card.stage(bundle)["error"]
        assert list(root.path.glob("opt/homeagent/card/*")) == []
    card.hub_records(trial=releases.Trial("2.0", ""))
    assert card.ask("card.begin")["status"] == 409
    assert "systemctl" not in root.read("calls")
    assert "op must be" in root.try_to("card.stage")["error"]


def test_the_card_stays_or_goes_back_with_the_hub(card, root):
    card.try_out("2.0")
    assert (card.zigbee2mqtt(), card.ask("card.follow")) == ("2.0", {"over": False})
    assert card.stage(card.bundle("3.0"))["status"] == 409
    root.put(SETTINGS, "version: 5")
    card.hub_decides("2.0", "installed")
    assert card.ask("card.follow") == {"over": True}
    card.cut_power()
    assert (card.zigbee2mqtt(), root.read(SETTINGS)) == ("2.0", "version: 5")

    card.try_out("3.0")
    assert card.zigbee2mqtt() == "3.0"
    root.put(SETTINGS, "version: 6")
    root.put("var/lib/homeagent-root/logins.json", '{"of a later form": 1}')
    root.put("calls")
    card.hub_decides("3.0", "rolled_back")
    assert card.ask("card.follow") == {"over": True}
    assert (card.zigbee2mqtt(), root.read(SETTINGS)) == ("2.0", "version: 5")
    assert root.ask("logins.list") == {"logins": []}
    assert "daemon-reload" in root.read("calls") and "restart zigbee2mqtt" in root.read("calls")
    assert card.ask("card.status") == {"version": "2.0", "trial": None}
    assert "older" in card.stage(card.bundle("1.5"))["error"]


@pytest.mark.parametrize(("judged", "runs"), [(False, None), (True, "2.0")])
def test_after_a_power_cut_only_what_the_hub_had_kept_runs(card, root, judged, runs):
    card.try_out("2.0")
    root.put(SETTINGS, "version: 5")
    if judged:
        card.hub_decides("2.0", "installed")
    card.cut_power()
    assert (card.zigbee2mqtt(), root.read(SETTINGS)) == (runs, f"version: {4 + judged}")


def test_units_that_never_start_the_hub_are_taken_back(card, root):
    card.try_out("2.0")
    card.hub_records(trial=releases.Trial("2.0", "", card=True))
    pending = json.loads(root.read(name := "var/lib/homeagent-root/card-trial.json"))
    root.put(name, json.dumps(pending | {"began": pending["began"] - 301}))
    assert card.ask("card.follow") == {"over": True}
    assert card.zigbee2mqtt() is None
    assert root.read("calls").endswith("restart homeagent.service\n")


def test_a_helper_that_fails_at_its_first_start_is_taken_back_at_once(card, root):
    card.stage(card.bundle("2.0"))
    card.hub_records(trial=releases.Trial("2.0", "", card=True))
    root.program("systemctl", 'case "$*" in *provision*) [ ! -e run/homeagent-card/trial ];; esac')
    assert card.ask("card.begin")["status"] == 500
    assert card.zigbee2mqtt() is None


@pytest.mark.parametrize(
    ("fault", "problem"),
    [(None, ""), ("zigbee", "Zigbee2MQTT did not start"), ("power", "had been taken back")],
)
async def test_the_hub_judges_the_cards_part_too(
    start_hub, root, tmp_path, monkeypatch, fault, problem
):
    async with Card(root.path) as served, Broker(tmp_path / "broker") as broker:
        card = Updatable(root, tmp_path)
        env = card.publisher.env | served.env | broker.env
        env |= {"HOMEAGENT_RELEASES_DIR": str(card.releases)}
        hub = await start_hub(env=env | {"HOMEAGENT_CARD_SOCKET": served.update_socket})
        broker.peers.append(bridge := Peer(broker.port, ["#"]))
        await bridge.ready()
        bridge.publish("zigbee2mqtt/bridge/state", '{"state":"online"}', retain=True)
        await answered(hub, "/status", lambda status: status["mqtt"]["connected"])
        await hub.api("POST", "/update", card.bundle("2.0"))
        state = releases.read(card.releases)
        assert (state.trial.card, state.trial.zigbee, card.zigbee2mqtt()) == (True, True, "2.0")

        # As the launcher would, but with this code standing in for the release.
        await hub.stop()
        card.hub_records(trial=replace(state.trial, started=True))
        releases.snapshot_of(hub.data_dir).mkdir(parents=True)
        monkeypatch.setattr("homeagent_edge.upkeep.update.trial.__version__", "2.0")
        if fault == "zigbee":
            monkeypatch.setattr("homeagent_edge.upkeep.update.card.ZIGBEE_SECONDS", 0)
            bridge.publish("zigbee2mqtt/bridge/state", '{"state":"offline"}', retain=True)
        elif fault == "power":
            card.cut_power()
        await hub.start()
        await eventually(
            lambda: (now := releases.read(card.releases)).last or now.trial.problem, 60
        )
        state = releases.read(card.releases)
        assert problem in state.trial.problem if fault else state.last.outcome == "installed"
