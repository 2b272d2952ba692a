"""Public test sentences, where they lie beside the project."""

import json

from homeagent_edge.contracts.language import Plan
from tests.language.intents_data import answer_is_right, control_is_right, home_of, timer_is_right
from tests.language.talk import Talk
from tests.support import shared


def load(name):
    return json.loads(shared(f"data/commands/{name}.json").read_text())


async def test_home_assistants_sentences(start_hub):
    data = load("ha_intents_home")
    rows, floors = home_of(data)
    talk = await Talk.start(start_hub, rows, floors)
    names = set(talk.keys)
    talk.names = {talk.link.device_id(info.key): info.key for info, _ in rows}
    marks = {"control": [], "question": [], "timer": []}
    for case in data["cases"]:
        result = await talk.read(case["sentence"], area=case.get("speaker_area"))
        sent = talk.moves(result)
        if case["category"] == "control":
            right = control_is_right(case["expect"], sent, result.say)
        elif case["category"] == "timer":
            assert not sent, case["sentence"]
            right = timer_is_right(case["expect"], await talk.calls(case["sentence"]))
        else:
            assert not sent, case["sentence"]
            right = answer_is_right(case["expect"], result.say, names)
        marks[case["category"]].append(right and isinstance(result, Plan))
    print({category: f"{sum(right)} of {len(right)}" for category, right in marks.items()})
    assert sum(marks["control"]) >= 0.95 * len(marks["control"]) > 0
    assert sum(marks["timer"]) >= 0.95 * len(marks["timer"]) > 0
    assert sum(marks["question"]) >= 0.90 * len(marks["question"]) > 0


async def test_other_requests_to_an_assistant_move_nothing(talk):
    talk.reset(on=True)
    for case in load("hwu_negatives")["cases"]:
        assert not await talk.acts(case["sentence"]), case["sentence"]
