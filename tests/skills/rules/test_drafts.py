"""Reading a rule back before it is saved."""


async def draft(hub, **body):
    return await hub.api("POST", "/rules/draft", body)


async def test_a_sentence_is_read_back_and_nothing_is_saved(hub):
    read = await draft(hub, sentence="when the back door opens, turn on the hall light")
    [only] = read["drafts"]
    assert only["sentence"] == "When Back Door opens, turn on Hall Light."
    assert (await draft(hub, rule=only["rule"]))["drafts"] == [only]
    assert (await hub.api("GET", "/rules"))["rules"] == []
    assert (await hub.api("POST", "/rules", only["rule"]))["sentence"] == only["sentence"]


async def test_what_is_no_rule_is_never_done(hub):
    for sentence in ("turn on the hall light", "turn on the hall light in 5 minutes", "blorp"):
        assert (await draft(hub, sentence=sentence))["drafts"] == []
    assert (hub.driver.sent, (await hub.api("GET", "/timers"))["timers"]) == ([], [])


async def test_bad_requests_and_guests_are_refused(hub):
    gone = {"when": {"at": "07:00"}, "then": [{"device": "Jacuzzi", "set": {"on": True}}]}
    for body, status in (({}, 400), ({"sentence": "x", "rule": gone}, 400), ({"rule": gone}, 404)):
        assert (await hub.request("POST", "/rules/draft", body))[0] == status
    guest = await hub.add_user("Visitor", "guest")
    assert (await hub.request("POST", "/rules/draft", {"sentence": "x"}, key=guest))[0] == 403
