"""Runs inside QEMU's Pi 3, which has no network, and tells what happens on the console."""

import contextlib
import json
import sys
import time
import urllib.request

hub, pause = sys.argv[1], float(sys.argv[2])
web = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())


def post(path, **body):
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{hub}/api/v1{path}", json.dumps(body).encode(), headers)
    return json.load(web.open(request))


def ready():
    with contextlib.suppress(OSError):
        return web.open(f"{hub}/healthz")


while not ready():
    time.sleep(2)
post("/setup", name="Owner", password="a long enough password")
print("TOLD claimed", flush=True)
post("/drivers/gpio/devices", type="relay", name="Porch Light", kind="light", pin=17)
for word in ("on", "off"):
    time.sleep(pause)
    print("TOLD", post("/chat", message=f"turn {word} the porch light")["response"], flush=True)
time.sleep(pause)
print("TOLD switched", flush=True)
for finding in post("/doctor/hardware"):
    print("TOLD", finding["detail"], flush=True)
print("TOLD examined", flush=True)
