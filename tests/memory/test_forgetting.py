import asyncio

import pytest

from homeagent_edge.contracts.agent import AGENT
from homeagent_edge.contracts.kernel import STORE
from homeagent_edge.contracts.memory import MEMORY
from homeagent_edge.sdk import Tool
from tests.memory.looking import (
    check_indexes,
    embedded,
    files_holding,
    found,
    get,
    kept,
    rows,
    say,
    store,
    tables_holding,
)
from tests.support.model_server import call
from tests.support.weights import with_models


async def test_a_forgotten_phrase_is_in_no_table_and_nowhere_in_the_files(start_hub, model):
    hub = await start_hub(env=model.env | with_models("embeddings"))

    async def peek(arguments, origin):
        return "The safe word is\nquokkazork"

    hub.sdk.tools.add(Tool("peek", "Looks.", peek, cleaner=str.upper))
    tom = await hub.add_user("Tom", "member")
    await say(hub, "remember the safe word is oldwombat7")
    await say(hub, "remember the safe word is Quokkazork")
    await say(hub, "remember the ladder is in the shed")
    await store(hub, diary="We had soup. The safe word is quokkazork. It rained.")
    await hub.api("POST", "/knowledge", {"name": "n", "content": "Safe word: QUOKKAZORK"})
    model.script(call("peek"), call("peek"), "It's “quokkazork”.", "Quokkazork, again.")
    await say(hub, "write a poem on the safe word", tom)
    await say(hub, "and another verse please", tom)
    await embedded(hub)
    assert await tables_holding(hub, "quokkazork") >= {
        *("agent_turns", "agent_requests", "memory_cleaned", "memory_facts", "memory_items"),
        *("memory_log", "memory_notes", "memory_words_data"),
    }

    assert "I have forgotten that" in await say(hub, "forget the safe word")
    for word in ("quokkazork", "oldwombat", "safe word"):
        assert await tables_holding(hub, word) == set()
        assert files_holding(hub, word) == []
    await embedded(hub)
    await hub.sdk.services.get(STORE).read(check_indexes)
    assert await rows(hub, "SELECT count(*) FROM memory_vectors") == [(2,)]
    assert (await get(hub, "/documents"))["documents"][0]["content"] == "We had soup. It rained."
    assert "shed" in await say(hub, "where is the ladder")


async def test_the_model_can_forget_and_its_own_turn_leaves_no_trace(thinking_hub, model):
    hub = thinking_hub
    await say(hub, "remember the locker combination is 73196482")
    forget = call("memory_forget", text="the locker combination")
    model.script(forget, forget, "73196482 is gone.")
    await say(hub, "kindly wipe that locker combination from your brain")
    await kept(hub)
    assert await tables_holding(hub, "73196482") == set()


async def test_a_turn_that_is_still_running_does_not_bring_it_back(thinking_hub, model):
    hub, reached, release = thinking_hub, asyncio.Event(), asyncio.Event()

    async def stall(request):
        reached.set()
        await release.wait()
        return "The gate code is 55667788."

    await say(hub, "remember the gate code is 55667788")
    model.script(stall)
    turn = asyncio.create_task(hub.chat("a poem on the gate code", conversation="other"))
    await reached.wait()
    await say(hub, "forget the gate code")
    release.set()
    await turn
    await kept(hub)
    assert await tables_holding(hub, "55667788") == set()


async def test_a_turn_that_begins_during_a_forgetting_does_not_bring_it_back(thinking_hub, model):
    hub, log = thinking_hub, thinking_hub.sdk.services.get(AGENT).log
    model.script("It is 55667788.", "It is 55667788.")
    async with log.forgetting(lambda text: "55667788" in text, None):
        await say(hub, "a poem on the gate code")
    await kept(hub)
    assert await tables_holding(hub, "55667788") == set()
    await say(hub, "a poem on the gate code")
    assert "agent_turns" in await tables_holding(hub, "55667788")


async def test_it_is_forgotten_from_every_part_of_a_long_record(hub):
    await say(hub, "remember the gate code is 55667788")
    for number in range(650):
        await say(hub, "what time is it" if number % 50 else "what is the gate code")
    await kept(hub)
    await say(hub, "forget the gate code")
    assert await tables_holding(hub, "55667788") == set()
    unharmed = "SELECT count(*) FROM agent_turns WHERE record ->> 'text' = 'what time is it'"
    assert await rows(hub, unharmed) == [(637,)]


async def test_it_asks_before_forgetting_more_than_was_clearly_meant(hub):
    for thing in ("spare key", "car key", "shed key", "bike key"):
        await say(hub, f"remember the {thing} is in the bowl")
    assert "Do you mean" in await say(hub, "forget the key")
    assert "forgotten nothing yet" in await say(hub, "forget the bowl")
    assert "say what to forget" in (await hub.tool("memory_forget", text="everything"))["error"]
    assert await say(hub, "forget the piano") == "I had no memory of that."
    assert len((await get(hub, "/memory"))["relations"]) == 4
    assert "1 memory" in await say(hub, "forget where the car key is")
    assert "1 memory" in await say(hub, "forget that the shed key is in the bowl")
    assert "2 memories" in await say(hub, "forget everything about the bowl")
    assert (await get(hub, "/memory", history="true"))["relations"] == []


async def test_forgetting_one_thing_does_not_take_another_with_a_longer_name(hub):
    await say(hub, "remember the wifi password is sesame")
    await say(hub, "remember the car key is in the bowl")
    for sentence in ("forget my password", "forget the car", "forget the guest wifi password"):
        assert "1 memory)" not in await say(hub, sentence)
    assert len((await get(hub, "/memory"))["relations"]) == 2


async def test_other_peoples_turns_go_only_if_they_repeat_the_fact(thinking_hub, model):
    hub, tom = thinking_hub, await thinking_hub.add_user("Tom", "member")
    await say(hub, "remember the ladder is in the shed")
    model.script("Rungs, rungs.", "Fetch the ladder from the shed.")
    await say(hub, "a poem on a ladder", tom)
    await say(hub, "and another verse please", tom)
    await kept(hub)
    await say(hub, "forget the ladder")
    history = (await get(hub, "/chat/history", tom))["messages"]
    assert [m["content"] for m in history][1::2] == ["Rungs, rungs.", "(forgotten)"]
    assert await tables_holding(hub, "the shed") == set()


async def test_a_sentence_spares_an_uploaded_manual_but_the_route_does_not(hub):
    await hub.api("POST", "/knowledge/upload?name=oven.txt", b"Clean the grill. Mind the door.")
    assert "still in the uploaded oven.txt" in await say(hub, "forget everything about the grill")
    assert (await hub.api("POST", "/memory/forget", {"text": "grill"}))["deleted"] == 1
    assert await tables_holding(hub, "grill") == set()
    assert (await get(hub, "/knowledge", name="oven.txt"))["content"] == "Mind the door."


async def test_accents_and_chinese_are_forgotten_however_they_are_typed(hub):
    await store(hub, a="Le café Müller est fermé", b="备用钥匙在门垫下面。今天下雨。")
    for text in ("CAFE MULLER", "备用钥匙"):
        assert (await hub.api("POST", "/memory/forget", {"text": text}))["deleted"] == 1
    assert await tables_holding(hub, "müller") | await tables_holding(hub, "门垫") == set()
    assert await found(hub, "下雨") == ["b"]


async def test_deleting_a_document_deletes_the_prompts_that_quote_it(thinking_hub):
    hub = thinking_hub
    await store(hub, d="The zeppelin landed on a xylophone")
    await say(hub, "a poem on the zeppelin")
    assert "agent_requests" in await tables_holding(hub, "xylophone")
    await hub.api("DELETE", "/documents/d")
    assert await tables_holding(hub, "xylophone") == set()


@pytest.mark.parametrize("kind", ["note", "document"])
async def test_what_changes_during_a_forgetting_is_not_written_back(hub, kind):
    async def put(name, text):
        if kind == "note":
            await hub.api("POST", "/knowledge", {"name": name, "content": text})
        else:
            await store(hub, **{name: text})

    text = "The gate is 55667788. The shed is 99112233. Bins go on Monday."
    for name in ("same", "edited", "deleted"):
        await put(name, text)
    forgetting = hub.sdk.services.get(MEMORY).forgetting
    found = [await forgetting.find(c, None, spare_files=False) for c in ("55667788", "99112233")]
    await put("edited", text.replace("Monday", "Friday"))
    await hub.api("DELETE", "/knowledge?name=deleted" if kind == "note" else "/documents/deleted")
    for holders in found:
        await forgetting.erase(holders, None)
    left = await rows(hub, "SELECT content FROM memory_items ORDER BY id")
    assert left == [("Bins go on Friday.",), ("Bins go on Monday.",)]


async def test_a_rooms_name_alone_is_no_trace_of_a_fact(hub):
    await hub.api("PUT", "/areas/Living Room", {})
    tom = await hub.add_user("Tom", "member")
    await say(hub, "remember the torch is in the living room")
    for sentence in ("how warm is the living room?", "where is the torch?"):
        await say(hub, sentence, tom)
    await say(hub, "forget the torch")
    history = (await get(hub, "/chat/history", tom))["messages"]
    assert [m["content"] for m in history][::2] == ["how warm is the living room?", "(forgotten)"]


async def test_a_message_sent_again_does_not_bring_it_back(hub):
    await say(hub, "remember the gate code is 55667788")
    asked = {"message": "what is the gate code", "client_msg_id": "m1"}
    assert "55667788" in (await hub.api("POST", "/chat", asked))["response"]
    await say(hub, "forget the gate code")
    assert (await hub.api("POST", "/chat", asked))["response"] == "(forgotten)"
