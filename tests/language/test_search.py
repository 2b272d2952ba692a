"""The search box finds what a sentence would reach. The words are model-labelled."""

from urllib.parse import quote

from tests.demo.test_demo_home import furnished


async def test_it_knows_synonyms_plurals_floors_and_typos(start_hub):
    hub = await furnished(await start_hub(demo=True))

    async def found(words, **who):
        ids = (await hub.api("GET", f"/search?q={quote(words)}", **who))["devices"]
        return {hub.sdk.devices.get(one).name for one in ids}

    for words, wanted in {
        "bedroom lamp": {"Bedroom Light"},
        "blinds": {"Bedroom Blind"},
        "telly": {"TV"},
        "lounge lights": {"Living Room Light", "Floor Lamp"},
        "turn off the lights upstairs": {"Bedroom Light", "Bathroom Light", "Office Light"},
        "kitchen and hallway lights": {"Kitchen Light", "Hall Light"},
        "bedrom light": {"Bedroom Light"},
        "zeppelin light": set(),
        "": set(),
    }.items():
        assert await found(words) == wanted, words
    assert await found("upstairs") > {"Bedroom Blind", "Office Window"}
    assert not await found("lodger", key=await hub.add_user("Visitor", "guest"))
