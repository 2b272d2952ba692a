"""What `tests/image/pi_gen/build.sh` made: our stages as pi-gen ran and exported them."""

import json

from tests.image import steps
from tests.image.machine import until


async def the_dialog_is_armed_but_masked_and_the_uart_is_free(card):
    units = "/etc/systemd/system"
    assert "Banner" in card.on_card("cat /etc/ssh/sshd_config.d/rename_user.conf")
    assert '"/dev/null"' in card.on_card(f"stat {units}/userconfig.service")
    hashes = {line.split(":")[1] for line in card.on_card("cat /etc/shadow").splitlines()}
    assert hashes and hashes <= {"*", "!", "!*"}
    line = (card.folder / "cmdline.txt").read_text().split()
    assert [word for word in line if word.startswith("console=")] == ["console=tty1"]
    assert "cgroup_enable=memory" in line


async def _finished_booting(card):
    async def logged():
        return "Reached target cloud-init.target" in card.console.read_text(errors="replace")

    await until(logged, 900, "cloud-init to finish, which apt's daily jobs wait for")


async def with_no_user_it_finishes_booting_and_is_claimed(card):
    await card.start()
    await _finished_booting(card)
    await steps._claim(card)
    await steps.no_ssh_and_no_anonymous_broker(card)


async def a_user_is_still_made_as_imager_has_it_done(card):
    """Raspberry Pi's cloud-init hands Imager's user to `userconf`. Debian's is told to."""
    await card.kill()
    card.flash(card.image)  # Imager writes its files before the first start
    key = card.ssh_key().strip()
    commands = [
        "/usr/lib/userconf-pi/userconf alex '*' && usermod -s /bin/bash alex",
        f"install -d /home/alex/.ssh && echo {key} >/home/alex/.ssh/authorized_keys",
        "systemctl --no-block enable --now ssh",
    ]
    card.put_on_boot_partition("meta-data", "dsmode: local\ninstance-id: with-a-user\n")
    card.put_on_boot_partition("user-data", f"#cloud-config\nruncmd: {json.dumps(commands)}\n")
    await card.start()
    await _finished_booting(card)
    card.user = "alex"
    assert await until(lambda: card.shell("id -u"), 300, "SSH") == "1000"
    state = await card.shell("systemctl is-system-running --wait || systemctl --failed")
    assert state == "running", state
    await card.shell(
        "systemctl is-active apt-daily.timer && systemctl is-active apt-daily-upgrade.timer"
    )


NEEDED = set()
