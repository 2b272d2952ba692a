"""Finds a device by mDNS and adds it by name. It runs only in a network that has nothing else."""

import asyncio
import json
import sys
from pathlib import Path

from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

from device_drivers.esphome import discovery
from tests.support import eventually
from tests.support.esphome import KEY, ROUTE, StandIn
from tests.support.hub import RunningHub
from tests.support.network import check_is_own_network


async def main():
    check_is_own_network()
    porch = await StandIn("Porch", key=KEY).start()
    service = AsyncServiceInfo(
        discovery.SERVICE,
        f"porch.{discovery.SERVICE}",
        porch.port,
        properties={"friendly_name": "Porch", "mac": porch.id, "api_encryption": "Noise"},
        server="porch.local.",
        parsed_addresses=["127.0.0.1"],
    )
    await (hub := RunningHub(Path(sys.argv[1]))).start()

    async def search():
        return (await hub.api("POST", "/drivers/esphome/find"))["found"]

    async with AsyncZeroconf() as network:
        await network.async_register_service(service, cooperating_responders=True)
        # A responder may hold its answer back for over a second, and longer on a busy machine.
        before = await eventually(search)
        config = {"host": before[0]["host"], "port": before[0]["port"], "key": KEY}
        added = await hub.api("POST", ROUTE, config)
        after = await eventually(search)
    await hub.stop()
    print(json.dumps([before, added, after]))


if __name__ == "__main__":
    asyncio.run(main())
