from homeagent_edge.sdk import Tie, Triple
from tests.memory.looking import get, say, tables_holding


def triple(text, **more):
    return dict(zip(("subject", "relation", "object"), text.split(), strict=True), **more)


async def commit(hub, *texts):
    return await hub.request("POST", "/memory", {"triples": [triple(text) for text in texts]})


async def recalled(hub, **query):
    relations = (await get(hub, "/memory", **query))["relations"]
    return {f"{r['source_name']} {r['relation_type']} {r['target_name']}" for r in relations}


async def test_recall_goes_as_deep_as_asked(hub):
    chain = ["Anna works_at Acme", "Acme located_in Leeds", "Leeds part_of England"]
    assert await commit(hub, *chain, "Tom likes tea") == (
        201,
        {"status": "committed", "committed": 4},
    )
    assert await recalled(hub, q="anna", depth=1) == {chain[0]}
    assert await recalled(hub, q="anna") == {*chain[:2]}
    assert await recalled(hub, q="England,tea", depth=1) == {chain[2], "Tom likes tea"}
    assert await get(hub, "/memory", q="nobody") == {"entities": [], "relations": []}
    entities = (await get(hub, "/memory/graph"))["entities"]
    assert {"name": "Acme", "type": "", "mention_count": 2} in entities
    assert await say(hub, "where is Acme") == "Acme located in Leeds."
    assert (await hub.tool("memory_recall", name="Tom"))["result"] == [["Tom", "likes", "tea"]]


async def test_a_fact_keeps_its_sentence_time_and_confidence(hub):
    fact = triple("Rex age 4", confidence=0.7, sentence_text="Rex has turned four")
    await hub.api("POST", "/memory", {"triples": [fact]})
    [kept] = (await hub.sdk.memory.recall("rex")).relations
    assert (kept.confidence, kept.sentence_text) == (0.7, "Rex has turned four")
    assert kept.time[:4] == str(hub.clock.local().year)


async def test_the_relation_decides_whether_a_value_replaces_another(hub):
    await commit(hub, "Anna lives_in Leeds", "Anna likes tea", "Anna reads A", "Anna reads B")
    await commit(hub, "Anna lives_in York", "Anna likes cake")
    await hub.sdk.memory.commit([Triple("Anna", "reads", "C", replaces=False)])
    assert await recalled(hub, q="Anna") == {
        *("Anna lives_in York", "Anna likes tea", "Anna likes cake"),
        *("Anna reads A", "Anna reads B", "Anna reads C"),
    }
    assert (await hub.sdk.memory.introspect())["superseded_count"] == 1


async def test_merged_names_stay_one_entity(hub):
    await commit(hub, "Bob likes tea", "Robert likes tea", "Robert lives_in York", "Anna knows Bob")
    assert await hub.api("POST", "/memory/merge", {"source": "bob", "target": "Robert"}) == {
        "merged": 2
    }
    await commit(hub, "Bob lives_in Hull")
    graph = await get(hub, "/memory", q="Bob", depth=1)
    assert len(graph["relations"]) == 3
    assert await recalled(hub, q="Robert", depth=1) == {
        *("Robert likes tea", "Robert lives_in Hull", "Anna knows Robert")
    }


async def test_a_soft_purge_keeps_history_and_a_hard_one_does_not(hub):
    await commit(hub, "Anna likes kumquats", "Anna likes cake")
    criteria = {"subject": "anna", "object": "kumquats"}
    assert await hub.api("DELETE", "/memory", {"criteria": criteria}) == {"deleted": 1}
    assert await recalled(hub) == {"Anna likes cake"}
    assert len(await recalled(hub, history="true")) == 2
    assert await hub.sdk.memory.purge(criteria, hard=True) == 1
    assert await tables_holding(hub, "kumquat") == set()
    assert await recalled(hub) == {"Anna likes cake"}


async def test_a_fact_can_be_corrected_and_forgotten_by_id(hub):
    await hub.api("POST", "/memory/facts", {"text": "the ladder is in the shed"})
    [hit] = (await get(hub, "/memory/search", q="ladder"))["results"]
    await hub.api("PUT", f"/memory/facts/{hit['id']}", {"text": "the stepladder is in the loft"})
    search = await get(hub, "/memory/search", q="where is the stepladder")
    assert search["answer"] == "The stepladder is in the loft."
    assert await recalled(hub) == {"stepladder location loft"}
    await hub.api("DELETE", f"/memory/facts/{search['results'][0]['id']}")
    assert await recalled(hub) == set()


async def test_a_fact_that_another_corrects_stays_about_its_teller(hub):
    sam, mia = [await hub.add_user(name, "member") for name in ("Sam", "Mia")]
    await say(hub, "remember my birthday is 3 May", sam)
    await say(hub, "remember my birthday is 9 June", mia)
    told = {fact["speaker"]: fact["id"] for fact in (await get(hub, "/memory"))["relations"]}
    await hub.api("PUT", f"/memory/facts/{told['Sam']}", {"text": "My birthday is 4 May"}, key=mia)
    assert await say(hub, "when is my birthday", sam) == "Your birthday is 4 May."
    assert await say(hub, "when is my birthday", mia) == "Your birthday is 9 June."


async def test_people_have_traits_and_ties(hub):
    for told in ("Anna is Tom's sister", "Anna's birthday is 3 May", "Anna's husband is Sam"):
        await say(hub, f"remember {told}")
    people = hub.sdk.memory.people
    assert await people.names() == ["Anna", "Sam", "Tom"]
    assert await people.trait("anna", "birthday") == "3 May"
    assert await people.relations("Anna") == [Tie("Tom", "sister of"), Tie("Sam", "husband")]
    assert [person.name for person in await people.network("Tom")] == ["Tom", "Anna"]
    assert len((await get(hub, "/memory/people/Tom"))["network"]) == 2
    assert (await hub.tool("social_person", name="Anna"))["result"]["traits"] == {
        "birthday": "3 May"
    }
    assert await people.get("Nobody") is None


async def test_bad_input_names_its_cause_and_stores_nothing(hub):
    good = {"id": "good", "content": "fine"}
    for method, path, body, status, cause in [
        ("POST", "/memory", {"triples": [triple("a b c"), {"subject": "a"}]}, 400, "relation"),
        ("POST", "/memory", {"triples": [triple("a b c") | {"object": " "}]}, 400, "object"),
        ("POST", "/memory", {"triples": [triple("a b c", confidence=2)]}, 400, "confidence"),
        ("POST", "/memory", {"triples": [triple("a b c", media_digests=["x"])]}, 404, "digest"),
        ("DELETE", "/memory", {"criteria": {}}, 400, "which facts"),
        ("DELETE", "/memory", {"criteria": {"colour": "red"}}, 400, "colour"),
        ("GET", "/memory?depth=deep", None, 400, "depth"),
        ("PUT", "/memory/facts/99999999999999999999", {"text": "x"}, 404, "no fact"),
        ("POST", "/documents", {"documents": [good, {"id": "b"}]}, 400, "content of b"),
        ("POST", "/documents", {"documents": [good | {"time": "soon"}]}, 400, "soon"),
        ("POST", "/documents", {"documents": [{"content": "x" * 100_001}]}, 413, "at most"),
        ("POST", "/knowledge", {"name": " ", "content": "x"}, 400, "name"),
        ("DELETE", "/knowledge?name=none", None, 404, "none"),
        ("POST", "/memory/forget", {"text": "the"}, 400, "what to forget"),
        ("POST", "/memory/import", b"{", 400, "line 1"),
    ]:
        answer = await hub.request(method, path, body)
        assert (answer[0], cause in answer[1]["error"]) == (status, True), (path, answer)
    stats = await get(hub, "/memory/stats")
    assert (stats["relation_count"], stats["doc_count"]) == (0, 0)
