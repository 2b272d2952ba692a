import json

import jsonschema
from openapi_spec_validator import validate

from tests.channels.webui.openapi import OPEN, describe
from tests.support.homes import SMALL_HOME


async def test_the_published_description_is_valid_and_matches_the_routes(start_hub):
    hub = await start_hub(devices=SMALL_HOME)
    status, published = await hub.request("GET", "/../../openapi.json", key=None)
    assert status == 200
    assert published == json.loads(json.dumps(describe(hub))), (
        "run python -m tests.channels.webui.openapi"
    )
    validate(published)
    paths = published["paths"]
    assert not [(m, path) for path in paths for m in paths[path] if not paths[path][m]["summary"]]

    for method, path in OPEN:
        assert (await hub.request(method, f"/../..{path}", key=None))[0] != 401
    chat = paths["/api/v1/chat"]["post"]["responses"]["2XX"]["content"]["application/json"]
    jsonschema.validate(await hub.chat("turn on the heater"), chat["schema"])
