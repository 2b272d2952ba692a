"""With no network, offer one of our own, on which a phone can choose the home's Wi-Fi."""

import html
import queue
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from string import Template
from urllib.parse import parse_qsl

from helper import Helper, HelperError

_PAGE = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
_FORM = Template(Path(__file__).with_name("form.html").read_text(encoding="utf-8"))
_MAX_BYTES = 2048
# In steps of five seconds.
_PATIENCE = 12
_OPEN_FOR = 60
_ROUNDS = 6


@dataclass
class Portal:
    names: list[str] = field(default_factory=list)
    problem: str = ""
    chosen: queue.Queue[dict[str, str]] = field(default_factory=lambda: queue.Queue(1))

    def form(self, problem: str = "") -> str:
        options = "".join(
            f'<option value="{name}">{name}</option>' for name in map(html.escape, self.names)
        )
        said = problem or self.problem
        alert = f'<p role="alert">{html.escape(said[:1].upper() + said[1:])}.</p>' if said else ""
        return _FORM.substitute(options=options, problem=alert)

    def submit(self, given: dict[str, str]) -> tuple[int, str]:
        name, password = given.get("other") or given.get("name", ""), given.get("password", "")
        if not name:
            return 400, self.form("choose a network")
        if 0 < len(password) < 8:
            return 400, self.form("a Wi-Fi password has at least 8 characters")
        try:
            country = given.get("country", "").strip()
            self.chosen.put_nowait({"ssid": name, "password": password, "country": country})
        except queue.Full:
            return 409, self.form("the hub is already joining a network")
        return 200, (
            f"<p>The hub is joining <b>{html.escape(name)}</b>, and this hotspot will close.</p>"
            "<p>Go back to that network, and open <b>http://homeagent.local</b>.</p>"
            "<p>If HomeAgent Setup comes back within two minutes, join it to see what failed.</p>"
        )


def _server(portal: Portal, host: str, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            if self._ours():
                self._send(200, portal.form())

        def do_POST(self) -> None:
            size = self.headers.get("Content-Length", "")
            if not size.isdecimal() or int(size) > _MAX_BYTES:
                self._send(413, portal.form("that is too long"))
            elif self._ours():
                body = self.rfile.read(int(size)).decode(errors="replace")
                self._send(*portal.submit(dict(parse_qsl(body))))

        def _ours(self) -> bool:
            """A phone shows the page when its check for the internet is sent elsewhere."""
            if self.headers.get("Host", "").partition(":")[0] == host:
                return True
            self._send(302, "")
            return False

        def _send(self, status: int, content: str) -> None:
            body = _PAGE.substitute(content=content).encode()
            self.send_response(status)
            if status == 302:
                self.send_header("Location", f"http://{host}/")
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        def server_bind(self) -> None:
            """Without looking up its own name, which stalls where there is no DNS."""
            TCPServer.server_bind(self)

    return Server((host, port), Handler)


@dataclass
class Hotspot:
    helper: Helper
    marker: Path
    """Exists once the hub has been on a network."""
    code: str
    host: str
    port: int
    step: float
    portal: Portal = field(default_factory=Portal)

    def run(self) -> None:
        """Only in the half hour after power-on: whoever opens it can reach the plug."""
        self.helper.ask("wifi.hotspot.stop")
        for _ in range(_ROUNDS):
            # Between rounds, a router that was slow to start gets its chance.
            if self._online(1 if self.portal.problem else _PATIENCE):
                return
            if not self.helper.ask("wifi.status")["available"]:
                print("no network, and no Wi-Fi for a hotspot")
                return
            if self.marker.exists() and not self.code:
                print("no network, but a hub in use opens no hotspot without a setup code")
                return
            self._round()
        self._online(1)

    def _online(self, looks: int) -> bool:
        for _ in range(looks):
            if self.helper.ask("wifi.status")["online"]:
                self.marker.touch()
                return True
            time.sleep(self.step)
        return False

    def _round(self) -> None:
        self.helper.ask("wifi.on")
        time.sleep(self.step)
        # The radio cannot scan while it is the hotspot.
        found = [network["ssid"] for network in self.helper.ask("wifi.status")["networks"]]
        self.portal.names = found or self.portal.names
        try:
            self.helper.ask("wifi.hotspot.start", password=self.code)
            chosen = self._wait_for_choice()
        finally:
            self.helper.ask("wifi.hotspot.stop")
        self.portal.problem = ""
        if chosen:
            try:
                self.helper.ask("wifi.join", **chosen)
            except HelperError as error:
                self.portal.problem = str(error)

    def _wait_for_choice(self) -> dict[str, str] | None:
        self.portal.chosen = queue.Queue(1)
        with _server(self.portal, self.host, self.port) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            print("the hotspot is open", flush=True)
            try:
                for _ in range(_OPEN_FOR):
                    time.sleep(self.step)
                    if not self.portal.chosen.empty():
                        time.sleep(self.step / 2)  # for the reply to reach the phone
                        return self.portal.chosen.get()
                    if self.helper.ask("wifi.status")["online"]:  # a cable was plugged in
                        break
                return None
            finally:
                server.shutdown()
