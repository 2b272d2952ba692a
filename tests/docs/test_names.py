"""What the manual names exists, and what exists is in the manual."""

import re
import shlex

from tests.docs import product
from tests.docs.pages import PAGES, blocks, prose, section, text
from tests.support.openapi import OPERATIONS

METHOD = "GET|POST|PUT|PATCH|DELETE"
COMMANDS = product.commands()


def quoted(page):
    return [" ".join(it.split()) for it in re.findall(r"`([^`]+)`", prose(page))]


def shape(path):
    """`/things/ID?x` and `/things/{id}` are the same route."""
    return re.sub(r"(?<=/)(?:[A-Z]+|{\w+})(?=/|$)", "*", path.partition("?")[0])


def routes_named(page):
    """Each mention, with the routes that it may mean: a page gives paths under a common start."""
    starts = {"", "/api/v1", *re.findall(r"[Uu]nder\s+`(/api/v1/[\w/]+)`", prose(page))}
    run = rf"((?:`(?:{METHOD})`(?:, | and | or ))*`(?:{METHOD}))\s+(/[^`\s]*)[^`]*`"
    for methods, path in re.findall(run, prose(page)):
        for method in re.findall(METHOD, methods):
            yield f"{method} {path}", {(method, shape(start + path)) for start in starts}


def test_the_routes_in_the_manual_exist():
    real = {(method, shape(path)) for method, path in OPERATIONS}
    real.add(("GET", "/login"))  # a link for browsers, which the description leaves out
    named = [(page, *mention) for page in PAGES for mention in routes_named(page)]
    assert [(page, said) for page, said, meant in named if not meant & real] == []


def command_lines():
    for page in PAGES:
        yield from (it for it in quoted(page) if re.match(r"(homeagent|hmapdev) ", it))
    for block in blocks():
        if block.language == "sh":
            code = re.sub(r"\\\n| #.*", "", block.code)
            yield from re.findall(r"(?:^|(?<= ))(?:homeagent|hmapdev) [^&|\n]*", code, re.M)


def test_the_commands_and_flags_in_the_manual_exist():
    for said in command_lines():
        name, *words = shlex.split(re.sub(r"[\[\]]", "", said))
        while words and hasattr(COMMANDS[name], "list_commands") and words[0][0] != "-":
            name += " " + words.pop(0)
            assert name in COMMANDS, said
        used = {word for word in words if word.startswith("--")}
        assert used <= {"--help", *product.flags(COMMANDS[name])}, said
    known = {"--help", "--jinja", "--check-replies"}  # the others are llama.cpp's and pytest's
    known |= {flag for command in COMMANDS.values() for flag in product.flags(command)}
    alone = {it.split()[0] for page in PAGES for it in quoted(page) if re.match(r"--\w", it)}
    assert alone - known == set()


def test_every_command_and_flag_is_in_the_manual():
    missing = []
    for name, command in COMMANDS.items():
        # In full, or in a table under the start of its name.
        words = name.split()
        splits = [(" ".join(words[:n]), " ".join(words[n:])) for n in range(1, len(words))]
        forms = [name, *(rf"(?s)\| `{head}` \|.*`{rest}\b" for head, rest in splits)]
        pages = "".join(text(it) for it in PAGES if any(re.search(f, text(it)) for f in forms))
        missing += [] if pages else [name]
        for flag in product.flags(command).keys() - {"--data-dir", "--version"}:
            if flag.startswith("--") and not re.search(rf"{flag}(?![\w-])", pages):
                missing.append(f"{name} {flag}")
    assert missing == []


def test_environment_variables():
    pattern = r"\b(?:HOMEAGENT|HA_PLUGIN|HF)_[A-Z_]+"
    named = {name for page in PAGES for name in re.findall(pattern, text(page))}
    assert {name for name in named if not name.startswith("HOMEAGENT_TEST_")} == product.variables()
    listed = set(re.findall(pattern, section("terminal.md", "Environment variables")))
    assert listed == {name for name in product.variables() if not name.startswith("HA_")}


async def test_the_settings_in_the_manual_exist_and_every_tool_is_in_it(start_hub):
    hub = await start_hub()
    meta = (await hub.api("GET", "/settings"))["meta"]
    names = {page: set(quoted(page)) for page in PAGES}
    full = {
        it
        for page in PAGES
        for it in names[page]
        if re.fullmatch(r"(core|plugin\.[a-z]\w+)\.\w+", it)
    }
    assert full - meta.keys() - product.STREAMED_EVENTS == set()

    tools = {tool["name"] for tool in (await hub.api("GET", "/tools"))["tools"]}
    plain = {name for name in tools if not name.startswith("output_send__")}
    assert plain - set().union(*names.values()) == set()


def test_events():
    first_column = re.findall(r"^\|(.*?)\|", section("http.md", "Events"), re.MULTILINE)
    assert set(re.findall(r"`(.+?)`", "".join(first_column))) == product.STREAMED_EVENTS
    for_plugins = section("generated/sdk.md", "Events")
    assert set(re.findall(r"`(.+?)`", for_plugins)) >= product.PLUGIN_EVENTS


def test_topics():
    named = {it for page in PAGES for it in quoted(page) if re.match(r"(homeagent|hermes)/", it)}
    named = {re.sub(r"(?<=/)[A-Z]+", "+", topic) for topic in named}
    real = product.topics() | product.PRIVATE_TOPICS
    assert [topic for topic in real if not any(it.startswith(topic) for it in named)] == []
    own = [topic for topic in named if topic.startswith("homeagent/")]
    assert [topic for topic in own if not topic.startswith(tuple(real))] == []
