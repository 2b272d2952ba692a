"""Remembering and asking with no model, through the chat."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from homeagent_edge.memory import questions, statements
from tests.memory.household import ANSWERED, TOLD, UNANSWERED
from tests.memory.looking import get, say, say_aloud


async def test_what_was_told_is_answered_and_nothing_else_is(hub):
    for statement in TOLD:
        assert (await say(hub, f"Remember that {statement}")).startswith("I'll remember: ")
    await hub.restart()
    replies = {q: (await hub.tool("memory_ask", question=q))["result"] for q in ANSWERED}
    assert {q: reply for q, reply in replies.items() if ANSWERED[q] not in reply} == {}
    replies = {q: (await hub.tool("memory_ask", question=q))["result"] for q in UNANSWERED}
    assert {q: reply for q, reply in replies.items() if "I don't know" not in reply} == {}


async def test_the_five_sentences_work_with_no_model_and_move_nothing(hub):
    for sentence, expected in [
        ("where is the spare key", "I don't know"),
        ("remember the spare key is behind the kitchen light", "I'll remember"),
        ("remember that the front door code is 7319", "7319"),
        ("where is the spare key?", "The spare key is behind the kitchen light."),
        ("what is the front door code", "The front door code is 7319."),
        ("what do you know about the spare key", "behind the kitchen light"),
        ("forget the spare key", "I have forgotten that"),
        ("where is the spare key", "I don't know"),
        ("what do you know about the spare key", "I don't know"),
    ]:
        assert expected in await say(hub, sentence), sentence
    assert hub.driver.sent == []


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("the key is in the drawer", "the keys are now on the hook", "where is the key"),
        ("the key is in the drawer", "I moved the key to the shed", "where is the key"),
        ("the wifi password is apple", "our Wi-Fi password is pear", "what is the wifi password"),
        ("Anna lives in Leeds", "Anna has moved to York", "where does Anna live"),
        ("Tom likes peas", "Tom doesn't like peas anymore", "does Tom like peas"),
        ("the alarm code is 7731", "the new alarm code is 9902", "what is the alarm code"),
        ("the shed code is 12", "the code for the shed is 34", "what is the shed code"),
        ("the shed code is 12", "we changed the shed code to 34", "what is the shed code"),
        ("the tent is in the loft", "Anna gave the tent to Sam", "where is the tent"),
        ("the lesson is on Mondays", "the lesson has moved to Friday", "when is the lesson"),
        ("the bins go out on Monday", "the bins go out on Friday", "when do the bins go out"),
        ("the key is on the hook", "the key isn't there, it's in the bowl", "where is the key"),
        ("Dr. Patel is our dentist", "our dentist is Dr. Wong", "who is our dentist"),
        ("the sofa is in the loft", "the sofa was moved to the shed", "where is the sofa"),
        ("the book is in the loft", "the book is on the night stand", "where is the book"),
        ("the party is at noon", "the party is at 7:30pm", "when is the party"),
        ("the password is apple", "the password is in-the,dark", "what's the password"),
        ("bin day is Monday", "bin day is on Friday", "when is bin day"),
    ],
)
async def test_a_newer_fact_supersedes_an_older_one_and_keeps_it(hub, old, new, question):
    await say(hub, f"remember {old}")
    hub.clock.jump(-86400)
    assert "That replaces" in await say(hub, f"remember {new}")
    answer = (await hub.tool("memory_ask", question=question))["result"]
    assert answer.lower() == f"{new}.".lower().replace("i moved", "you moved")
    assert [r["sentence_text"] for r in (await get(hub, "/memory"))["relations"]] == [new]
    relations = (await get(hub, "/memory", history="true"))["relations"]
    assert [r["sentence_text"] for r in relations if r["ended"]] == [old]


async def test_history_can_be_asked_for(hub):
    await say(hub, "remember the key is in the drawer")
    await say(hub, "remember the key is in the shed")
    reply = await hub.tool("memory_ask", question="where was the key before")
    assert reply["result"] == "Before that: The key is in the drawer."


async def test_facts_that_can_both_hold_do(hub):
    told = ["the car is red", "the car is electric", "Tom likes tea", "Tom likes cake"]
    for statement in [*told, "Tom likes cake"]:
        assert "replaces" not in await say(hub, f"remember {statement}")
    assert {r["sentence_text"] for r in (await get(hub, "/memory"))["relations"]} == {*told}


async def test_my_means_the_speaker(hub):
    anna, tom = await hub.add_user("Anna", "member"), await hub.add_user("Tom", "member")
    await say(hub, "remember my passport is in the safe", anna)
    assert await say(hub, "where is my passport", anna) == "Your passport is in the safe."
    assert "safe" not in await say(hub, "where is my passport", tom)
    told = "Anna told me: “my passport is in the safe”."
    assert await say(hub, "where is Anna's passport", tom) == told
    assert await say_aloud(hub, "where is my passport") == told
    await say(hub, "remember my passport is in the car", tom)
    await say(hub, "forget my passport", tom)
    assert await say(hub, "where is my passport", anna) == "Your passport is in the safe."


async def test_nothing_to_remember_and_a_masked_pin_are_refused(hub):
    assert "say what to remember" in (await hub.tool("memory_remember", text="remember"))["error"]
    await hub.api("PUT", "/pin", {"pin": "2580"})
    assert "do not keep" in await say(hub, "remember the door pin is 2580")
    assert (await get(hub, "/memory"))["relations"] == []


async def test_the_demo_has_memories(start_hub):
    hub = await start_hub(demo=True)
    assert await say(hub, "where is the spare key") == "The spare key is under the blue flowerpot."
    assert "From manuals/boiler, Faults" in await say(hub, "what is error F22")
    await say(hub, "forget the spare key")
    await hub.restart()
    assert "flowerpot" not in await say(hub, "where is the spare key")


WORDS = st.sampled_from("is my the in 's and not I key \" * ( 在 called . ? likes put to".split())


@given(st.lists(WORDS | st.text(max_size=4), min_size=1, max_size=9).map(" ".join))
def test_any_sentence_can_be_parsed_and_asked(text):
    for fact in statements.parse(f"so {text}", "Anna"):
        assert fact.subject and fact.sentence
        assert questions.fit(questions.read(text), fact, "Anna") in (0, 1, 2)
