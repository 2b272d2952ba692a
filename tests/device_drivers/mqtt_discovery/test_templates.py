import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device_drivers.mqtt_discovery import announcements, device_grouping, template_sandbox
from device_drivers.mqtt_discovery.payload import Payload
from device_drivers.mqtt_discovery.platforms import PLATFORMS
from device_drivers.mqtt_discovery.templates import template
from homeagent_edge.sdk import InvalidError

BODY = json.dumps({"t": 21.456, "s": "a,b", "items": 3, "on": True, "no": None, "l": [{"x": 1}]})


def render(source, text=BODY):
    return template(source)(Payload(text), {})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ value_json.t | float | round(1) }}", "21.5"),
        ("{{ (value_json.t * 10) | round }}", "215"),
        ("{{ value_json.s | int(-1) }} {{ value_json.gone | default('x') }}", "-1 x"),
        ("{{ 'ON' if value_json.on else 'OFF' }}", "ON"),
        ("{% if value_json.t > 20 and 's' in value_json %}hot{% else %}cold{% endif %}", "hot"),
        ("{{ value_json.s.split(',')[1].upper() ~ value_json.s[:1] }}", "Ba"),
        ("{{ {'1': 'low'}[value_json.l[0].x | string] }}", "low"),
        ("{{ '{:.1f}'.format(value_json.t) }} {{ '%.2f' % value_json.t }}", "21.5 21.46"),
        ("{{ value_json.s.replace(',', '') }} {{ {'a': 1} | tojson }}", 'ab {"a":1}'),
        ("{% set n = namespace(x=0) %}{% for i in [1, 2] %}"
         "{% set n.x = n.x + i %}{% endfor %}{{ n.x }}", "3"),
        ("{{ value_json.gone.deeper | float }}", ""),
        ("{{ value.__class__ }}{{ value['__class__'] }}{{ float.__globals__ }}", ""),
    ],
)  # fmt: skip
def test_templates_that_devices_use(source, expected):
    assert render(source) == expected


@pytest.mark.parametrize("path", [".t", ".items", ".on", ".no", ".l[0]['x']", ".gone.x", ".l[5]"])
@pytest.mark.parametrize("text", [BODY, "plain", "[1]", "7"])
def test_the_fast_path_agrees_with_jinja(path, text):
    source = f"{{{{ value_json{path} }}}}"
    assert render(source, text) == template_sandbox.compiled(source)(Payload(text), {})


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' * 999999999 }}",
        "{{ 9 ** 999999999 }}",
        "{{ 1 | round(-999999999) | round(999999999) }}",
        "{{ '%999999999d' % 1 }}",
        "{{ '{:{}}'.format(1, 999999999) }}",
        "{{ '{:a>999999999}'.format(1) }}",
        "{{ '{0.__class__}'.format(value) }}",
        "{{ value | center(999999999) }}",
        "{{ value.replace('', value).replace('', value).replace('', value) }}",
        "{% set a = value %}" + "{% set a = a ~ a %}" * 40,
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 40,
        "{% set a = 3 %}" + "{% set a = a * a %}" * 40,
        "{% for a in value %}" * 6 + "{% endfor %}" * 6,
        "{% for a in value %}{% for b in value %}{{ value }}{% endfor %}{% endfor %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{{ '{:z999999999}'.format(1.0) }}",
        "{{ '%*d' % (999999999, 1) }}",
        "{{ '%999999999d' is odd }}",
        "{% include 'other' %}",
        "{{ " + "(" * 1500 + "1" + ")" * 1500 + " }}",
        "x" * 5000,
    ],
    ids=lambda source: source[:40],
)
def test_a_template_cannot_run_away(source):
    with pytest.raises(InvalidError):
        render(source)


KEYS = (
    "name stat_t cmd_t val_tpl cmd_tpl dev dev_cla avty ~ schema bri_cmd_t bri_scl bri_stat_t t"
    " pos_t pos_open spd_rng_max pct_cmd_t pct_stat_t temp_stat_t temp_step ops step max_mirs"
    " sup_clrm evt_typ ids cns homeagent uniq_id cmps p pos rgb_cmd_t rgb_stat_t ent_cat kind"
).split()
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1e300, "", "a/b", "json", "rgb", "light", "{{ 1 }}", "é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("platform", [*PLATFORMS, "device"])
@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3), VALUES)
def test_any_announcement_and_message_is_read_or_refused(platform, config, message):
    config = {"stat_t": "s", "cmd_t": "c", "t": "t"} | config
    with contextlib.suppress(InvalidError):
        announcement = announcements.read(f"{platform}/x", json.dumps(config).encode())
        for entry in device_grouping.gather([announcement], False, lambda _key: False)[0]:
            assert entry.info.name
            for entity in entry.entities:
                for _, read in (*entity.readers, *entity.availability):
                    read(Payload(json.dumps(message)))
