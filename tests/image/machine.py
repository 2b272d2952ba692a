"""A copy of a card, running under QEMU. It reaches nothing, and is reached only on loopback."""

import asyncio
import contextlib
import json
import os
import shutil
import subprocess

import aiohttp

from tests.support import free_port

BOOT_AT = 8 << 20
CARD_BYTES = 8 << 30
PATIENCE = float(os.environ.get("IMAGE_TEST_PATIENCE", "1"))


async def until(check, seconds, what):
    """Slowly, since the machine is emulated. A hub that is not there yet counts as not yet."""
    last = None
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds * PATIENCE):
            while True:
                try:
                    if last := await check():
                        return last
                except (aiohttp.ClientError, OSError, AssertionError) as error:
                    last = error
                await asyncio.sleep(2)
    raise AssertionError(f"waited {seconds * PATIENCE:.0f} s for {what}: {last!r}")


class Machine:
    def __init__(self, image, folder, board="virt", memory_mb=512):
        folder.mkdir()
        self.board, self.memory_mb = board, memory_mb
        self.monitor_port, self.user = free_port(), "root"
        self.folder, self.card = folder, folder / "card.img"
        self.ports = {guest: free_port() for guest in (22, 80, 1883, 8080)}
        self.process, self.boots, self.key = None, 0, "none yet"
        self.flash(image)

    def flash(self, image):
        self.image = image
        if image.suffix == ".xz":
            with self.card.open("wb") as card:
                subprocess.run(["xz", "-dc", "-T0", image], stdout=card, check=True)
        else:
            subprocess.run(["cp", "--sparse=always", image, self.card], check=True)
        with self.card.open("r+b") as card:
            card.truncate(CARD_BYTES)
            card.seek(470)  # the first sector of the second partition
            self.root_at = int.from_bytes(card.read(4), "little") * 512
        self._mcopy("::vmlinuz-*", self.folder / "kernel")
        self._mcopy("::initrd.img-*", self.folder / "initrd")
        self._mcopy("::cmdline.txt", self.folder / "cmdline.txt")

    def _mcopy(self, source, target):
        subprocess.run(["mcopy", "-o", "-i", f"{self.card}@@{BOOT_AT}", source, target], check=True)

    def put_on_boot_partition(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        self._mcopy(self.folder / name, f"::{name}")

    def put_on_root(self, path, text):
        (file := self.folder / "file").write_text(text)
        self.on_card(f"write {file} {path}", "-w")

    def on_card(self, request, *flags):
        """A debugfs request, such as `cat /etc/hostname`, while the machine is off."""
        debugfs = shutil.which("debugfs") or "/usr/sbin/debugfs"
        command = [debugfs, *flags, "-R", request, f"{self.card}?offset={self.root_at}"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def ssh_key(self):
        key = self.folder / "ssh_key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        return key.with_suffix(".pub").read_text()

    def allow_ssh(self):
        self.put_on_boot_partition("authorized_keys", self.ssh_key())

    def _board(self):
        """QEMU's arguments, and what the kernel must be told for them."""
        if self.board == "raspi3b":
            self._mcopy("::bcm2837-rpi-3-b.dtb", self.folder / "tree")
            arguments = ["-dtb", self.folder / "tree", "-serial", "null", "-nic", "none"]
            arguments += ["-drive", f"file={self.card},format=raw,if=sd"]
            # QEMU's watchdog resets at once, and its USB holds up udev.
            line = "console=ttyS1,115200 initcall_blacklist=bcm2835_pm_driver_init"
            return arguments, f"{line} module_blacklist=dwc2"
        forwards = ",".join(f"hostfwd=tcp:127.0.0.1:{o}-:{g}" for g, o in self.ports.items())
        arguments = ["-cpu", "cortex-a53", "-smp", "2", "-m", str(self.memory_mb)]
        arguments += ["-drive", f"file={self.card},format=raw,if=virtio"]
        arguments += ["-device", "virtio-net-pci,netdev=n,romfile=", "-device", "virtio-rng-pci"]
        arguments += ["-netdev", f"user,id=n,restrict=on,{forwards}", "-device", "qemu-xhci"]
        return arguments, "console=ttyAMA0"

    async def power_on(self, words=""):
        self.boots += 1
        self.console = self.folder / f"console-{self.folder.name}-{self.boots}.log"
        arguments, more = self._board()
        line = f"{(self.folder / 'cmdline.txt').read_text().strip()} {more} {words} quiet panic=-1"
        line += " systemd.default_device_timeout_sec=900 systemd.default_timeout_start_sec=900"
        line += " mitigations=off"  # with them, QEMU drops its page tables at every system call
        line += " systemd.journald.forward_to_console=1 systemd.show_status=0"
        self.process = await asyncio.create_subprocess_exec(
            *("qemu-system-aarch64", "-M", self.board, "-display", "none", "-no-reboot"),
            # An instruction takes 1 ns of its time, so no limit is met because the host is busy.
            *("-icount", "shift=0"),
            *("-qmp", f"tcp:127.0.0.1:{self.monitor_port},server=on,wait=off", *arguments),
            *("-kernel", self.folder / "kernel", "-initrd", self.folder / "initrd"),
            *("-append", line, "-serial", f"file:{self.console}"),
        )

    async def start(self):
        await self.power_on()
        await until(self.healthy, 900, "the hub to start")

    async def monitor(self, command):
        """What QEMU's monitor answers."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.monitor_port)
        with contextlib.closing(writer):
            asked = {"execute": "human-monitor-command", "arguments": {"command-line": command}}
            for request in ({"execute": "qmp_capabilities"}, asked):
                writer.write(json.dumps(request).encode())
                while "return" not in (answer := json.loads(await reader.readline())):
                    assert "error" not in answer, answer
        return answer["return"]

    async def plug_in(self, stick):
        assert "OK" in await self.monitor(f"drive_add 0 if=none,id=stick,format=raw,file={stick}")
        assert not await self.monitor("device_add usb-storage,drive=stick")

    async def kill(self):
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    def url(self, port=80):
        return f"http://127.0.0.1:{self.ports[port]}"

    async def healthy(self, port=80):
        if self.process.returncode is not None:
            raise RuntimeError("QEMU has stopped")
        limit = aiohttp.ClientTimeout(20)
        async with aiohttp.request("GET", f"{self.url(port)}/healthz", timeout=limit) as reply:
            return reply.status == 200

    async def api(self, method, path, body=None, *, key=None, headers=()):
        headers = {"Authorization": f"Bearer {key or self.key}", **dict(headers)}
        payload = {"data" if isinstance(body, bytes) else "json": body}
        url = self.url() + ("" if path.startswith("/v1/") else "/api/v1") + path
        limit = aiohttp.ClientTimeout(900 * PATIENCE)
        async with aiohttp.request(method, url, headers=headers, timeout=limit, **payload) as reply:
            assert reply.status < 300, f"{method} {path}: {reply.status} {await reply.text()}"
            return await (reply.read() if "audio" in reply.content_type else reply.json())

    async def tool(self, name, /, **arguments):
        return str(await self.api("POST", f"/tools/{name}", {"arguments": arguments}))

    async def _ssh(self, *arguments):
        options = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", "LogLevel=error"]
        options += [f"UserKnownHostsFile={self.folder}/known_hosts", "IdentitiesOnly=yes"]
        # One connection for each boot, since an emulated login takes seconds.
        options += ["ControlMaster=auto", f"ControlPath={self.folder}/ssh", "ControlPersist=yes"]
        return await asyncio.create_subprocess_exec(
            *("ssh", "-F", "none", "-i", self.folder / "ssh_key", "-p", str(self.ports[22])),
            *(f"-o{option}" for option in options),
            *(f"{self.user}@127.0.0.1", *arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    async def shell(self, script):
        process = await self._ssh("bash -e")
        said, _ = await asyncio.wait_for(process.communicate(script.encode()), 600 * PATIENCE)
        assert process.returncode == 0, f"{script}: {said.decode()}"
        return said.decode().strip()

    @contextlib.asynccontextmanager
    async def reaching(self, port):
        """Lends the machine one loopback port of the host, under the same number."""
        tunnel = await self._ssh("-R", f"127.0.0.1:{port}:127.0.0.1:{port}", "echo open; cat")
        try:
            assert await asyncio.wait_for(tunnel.stdout.readline(), 120 * PATIENCE) == b"open\n"
            yield
        finally:
            await tunnel.communicate(b"")
