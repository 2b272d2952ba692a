"""A copy of a card, running under QEMU. It reaches nothing, and is reached only on loopback."""

import asyncio
import contextlib
import shutil
import subprocess

import aiohttp

from tests.support import free_port

BOOT_AT = 8 << 20
ROOT_AT = 264 << 20
CARD_BYTES = 8 << 30
MEMORY_MB = 512


async def until(check, seconds, what):
    """Slowly, since the machine is emulated. A hub that is not there yet counts as not yet."""
    last = None
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while True:
                try:
                    if last := await check():
                        return last
                except (aiohttp.ClientError, OSError, AssertionError) as error:
                    last = error
                await asyncio.sleep(2)
    raise AssertionError(f"waited {seconds} s for {what}: {last!r}")


class Machine:
    def __init__(self, image, folder):
        self.folder, self.card = folder, folder / "card.img"
        self.ports = {guest: free_port() for guest in (22, 80, 1883, 8080)}
        self.process, self.boots, self.key = None, 0, "none yet"
        if image.suffix == ".xz":
            with self.card.open("wb") as card:
                subprocess.run(["xz", "-dc", "-T0", image], stdout=card, check=True)
        else:
            subprocess.run(["cp", "--sparse=always", image, self.card], check=True)
        with self.card.open("r+b") as card:
            card.truncate(CARD_BYTES)
        self._mcopy("::vmlinuz-*", folder / "kernel")
        self._mcopy("::initrd.img-*", folder / "initrd")
        self._mcopy("::cmdline.txt", folder / "cmdline.txt")

    def _mcopy(self, source, target):
        subprocess.run(["mcopy", "-o", "-i", f"{self.card}@@{BOOT_AT}", source, target], check=True)

    def put_on_boot_partition(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        self._mcopy(self.folder / name, f"::{name}")

    def on_card(self, request):
        """A debugfs request, such as `cat /etc/hostname`, while the machine is off."""
        debugfs = shutil.which("debugfs") or "/usr/sbin/debugfs"
        command = [debugfs, "-R", request, f"{self.card}?offset={ROOT_AT}"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def allow_ssh(self):
        key = self.folder / "ssh_key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        self.put_on_boot_partition("authorized_keys", key.with_suffix(".pub").read_text())

    async def start(self):
        self.boots += 1
        forwards = ",".join(f"hostfwd=tcp:127.0.0.1:{o}-:{g}" for g, o in self.ports.items())
        line = (self.folder / "cmdline.txt").read_text().strip()
        line += " console=ttyAMA0 quiet panic=-1 systemd.default_device_timeout_sec=600"
        line += " systemd.journald.forward_to_console=1 systemd.show_status=0"
        self.process = await asyncio.create_subprocess_exec(
            *("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a53", "-smp", "2"),
            *("-m", str(MEMORY_MB), "-display", "none", "-monitor", "none", "-no-reboot"),
            *("-kernel", self.folder / "kernel", "-initrd", self.folder / "initrd"),
            *("-append", line, "-serial", f"file:{self.folder}/console-{self.boots}.log"),
            *("-drive", f"file={self.card},format=raw,if=virtio"),
            *("-netdev", f"user,id=n,restrict=on,{forwards}"),
            *("-device", "virtio-net-pci,netdev=n,romfile=", "-device", "virtio-rng-pci"),
        )
        await until(self.healthy, 900, "the hub to start")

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

    async def api(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.key}"}
        payload = {"data" if isinstance(body, bytes) else "json": body}
        url = f"{self.url()}/api/v1{path}"
        async with aiohttp.request(method, url, headers=headers, **payload) as reply:
            assert reply.status < 300, f"{method} {path}: {reply.status} {await reply.text()}"
            return await (reply.read() if "audio" in reply.content_type else reply.json())

    async def tool(self, name, /, **arguments):
        return str(await self.api("POST", f"/tools/{name}", {"arguments": arguments}))

    async def _ssh(self, *arguments):
        options = ["BatchMode=yes", "StrictHostKeyChecking=accept-new", "LogLevel=error"]
        options += [f"UserKnownHostsFile={self.folder}/known_hosts", "IdentitiesOnly=yes"]
        return await asyncio.create_subprocess_exec(
            *("ssh", "-F", "none", "-i", self.folder / "ssh_key", "-p", str(self.ports[22])),
            *(f"-o{option}" for option in options),
            *("root@127.0.0.1", *arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    async def shell(self, script):
        process = await self._ssh("bash -e")
        said, _ = await asyncio.wait_for(process.communicate(script.encode()), 600)
        assert process.returncode == 0, f"{script}: {said.decode()}"
        return said.decode().strip()

    @contextlib.asynccontextmanager
    async def reaching(self, port):
        """Lends the machine one loopback port of the host, under the same number."""
        tunnel = await self._ssh("-R", f"127.0.0.1:{port}:127.0.0.1:{port}", "echo open; cat")
        try:
            assert await asyncio.wait_for(tunnel.stdout.readline(), 120) == b"open\n"
            yield
        finally:
            await tunnel.communicate(b"")
