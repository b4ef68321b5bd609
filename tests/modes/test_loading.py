"""Mode files: as people save them, with their mistakes, and from where they are found."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from csp.cli.main import main
from csp.modes.catalog import Catalog, step_kinds
from csp.modes.format import loader, templates
from csp.protocol.errors import CspError
from csp.storage import locations

ROOT = Path(__file__).parents[2]
ASK = "steps:\n  - id: draft\n    ask: agents\n    prompt: Hi\n"
BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n"
    for a, b in zip("abcdefghi", "bcdefghij", strict=True)
)


def check(data, capsys, name="m.yaml"):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    status = main(["modes", "check", name])
    return status, capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (ASK + "    seald: true", "5:5: unknown key `seald`. Did you mean sealed?"),
        (ASK.replace("ask: ", "ask:\u00a0"), "3:1: This line has a no-break space"),
        (f"```yaml\n{ASK}```", "1:1: This line is a code fence"),
        ("description:\n" + ASK, "1:1: `description` is empty"),
        (ASK.replace("draft", "résumé"), "2:9: id: a name starts with a letter from a to z"),
        ("step: []", "1:1: unknown key `step`. Did you mean steps?"),
        ("steps:\n  - aks: agents", "2:5: a step needs one of the keys ask, .* Did you mean ask?"),
        ("steps:\n  - ask: agents", "2:5: `prompt` is missing"),
        (ASK.replace("agents", "agnets"), "3:10: there is no role `agnets`. Did you mean agents?"),
        (
            ASK.replace("Hi", "|\n      On topc:\n      see {{ topc }}"),
            "6:14: there is no variable `topc`. Did you mean topic?",
        ),
        (ASK.replace("Hi", "'{{ draft }}'"), "4:17: .* That step has not run yet"),
        (ASK + "result: '{{ draft.txt }}'", "5:19: `draft` has no field `txt`. Did you mean text?"),
        (ASK.replace("Hi", "{{ topic }}"), "4:13: A value that starts with {{ needs quotes"),
        (ASK.replace("Hi", "Say: hi"), "4:16: This is not YAML: .* Put quotes"),
        (ASK.replace("Hi", "'{% if x %}'"), "4:13: in line 1 of this template"),
        (
            ASK + "  - vote: drat",
            "5:11: no earlier `ask` step has the id `drat`. Did you mean draft?",
        ),
        (ASK + "    ask: human", "5:5: `ask` is set twice"),
        (ASK + "    run: ls", "2:5: one step cannot be both `ask` and `run`"),
        (ASK.replace("draft", "topic"), "2:9: the name `topic` is taken"),
        ("steps:\n  - end: failed\n  - run: ls", "3:5: this step is unreachable"),
        (
            "steps:\n- {if: topic, then: [end: failed], else: [end: complete]}\n- run: ls",
            "3:3: this step is unreachable",
        ),
        ("steps:\n- {if: 'false', then: [run: ls]}", "2:8: .* one branch never runs"),
        ("steps:\n- repeat: forever\n  steps: [run: ls]", "2:11: this loop has no limit"),
        (
            "steps:\n- repeat:\n  until: topic\n  steps: [run: ls]",
            r"\d:\d+: this loop has no limit",
        ),
        ("steps:\n- repeat:\n  - run: ls", "2:3: this loop has no limit"),
        ("steps:\n- call: m", "2:9: modes call each other in an endless loop: m -> m"),
        ("steps:\n- call: debat", "2:9: There is no mode 'debat'. Did you mean debate?"),
        ("steps:\n- {call: debate, with: {round: 1}}", "2:10: .* Did you mean rounds?"),
        ("steps:\n- run: echo {{ topic }}", "2:8: shell text cannot contain a template"),
        ("steps:\n- run: [env, bash, -ec, 'echo {{ topic }}']", "2:25: shell text cannot contain"),
        ("roles: {a: many}\n" + ASK, "1:12: there is no role `many`"),
        ("params: {n: {default: 0, min: 1}}\n" + ASK, "1:13: n: write a whole number from 1"),
        ("params: {json: x}\n" + ASK, "1:10: the name `json` is taken"),
        (
            ASK + "    sealed: true\n  - {ask: agents, prompt: Talk}\n  - vote: draft",
            "6:11: nobody would hear",
        ),
        (ASK.replace("Hi", "On {topic}"), "4:17: a variable needs two braces"),
        (
            ASK + "result: '{% for a in draft %}{{ a.content }}{% endfor %}'",
            "5:35: nothing here has a field `content`. An answer has: seat, text",
        ),
        (
            ASK + "    decide: [accept, no]\nresult: \"{{ draft.decision == 'acept' }}\"",
            "6:32: the decision of `draft` is never `acept`. Did you mean accept?",
        ),
        ("", "1:1: a mode is a mapping"),
        (BOMB, r"\d+:\d+: With its aliases written out, the file is too large"),
        ("a: &a [*a]", r"1:4: It is nested too deeply"),
        ("[" * 5000, "1:1: It is nested too deeply"),
        ("#" * 70_000, "1:1: A mode can have 64 KiB at most"),
        (ASK.replace("Hi", "x" * 20_000), "4:13: a template can have 16,384 characters at most"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_place(text, problem, capsys):
    status, told = check(text, capsys)
    assert status == 1
    assert re.search("^m.yaml:" + problem.replace("?", r"\?"), told, re.MULTILINE), told


@pytest.mark.parametrize(
    "template",
    [
        "{{ topic.__class__ }}",
        "{{ topic['__class__'] }}",
        "{{ topic * 99999999 }}",
        "{{ 9 ** 9 ** 9 }}",
        "{{ '%999999999s' % topic }}",
        "{{ topic | center(999999999) }}",
        "{{ range(99999) }}",
        "{% set a = topic %}",
        "{% include 'x' %}",
        "{% for a in topic %}{% for b in topic %}{% endfor %}{% endfor %}",
        "{{ topic | join(topic) }}",
    ],
)
def test_a_template_can_neither_reach_out_nor_run_away(template):
    with pytest.raises(templates.TemplateError):
        templates.render(template, {"topic": "x" * 10_000})


def test_a_file_loads_the_same_however_it_is_saved():
    text = "params: {on: no}\nsteps:\n- ask: agents\n  sealed: yes\n"
    text += "  decide: [yes, no]\n  prompt: |\n    Hi 🎉\n"
    step = {"ask": "agents", "sealed": True, "decide": ["yes", "no"], "prompt": "Hi 🎉\n"}
    forms = {
        "a.yaml": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        "b.YML": text.encode("utf-16"),
        "c.yaml": ("%YAML 1.1\n---\n" + text.replace("ask: agents", "Ask: AGENTS")).encode(),
        "d.json": json.dumps({"params": {"on": "no"}, "steps": [step]}, indent="\t").encode(),
    }
    expected = Catalog().load("m", text)["m"].mode
    assert (expected.params["on"].default, expected.steps[0].decide) == ("no", ["yes", "no"])
    for name, data in forms.items():
        Path(name).write_bytes(data)
        assert Catalog().open(name).mode == expected, name


def test_the_published_schema_is_current_and_agrees_with_the_built_in_modes():
    schema = json.loads((ROOT / "docs" / "mode.schema.json").read_text())
    assert schema == loader.json_schema(step_kinds()), "Run: csp modes schema"
    for path in (ROOT / "modes" / "builtin").glob("*.yaml"):
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"steps": [{"ask": "agents", "promt": "Hi"}]}, schema)


def test_a_projects_mode_counts_once_trusted_and_before_the_users_and_the_built_in_one():
    def write(folder, description):
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("Debate.yml", "mine.yaml"):
            (folder / name).write_text(f"description: {description}\n{ASK}")

    write(Path(".csp/modes"), "the project's")
    with pytest.raises(CspError, match="csp trust"):
        Catalog().open("mine")
    write(locations.config_folder() / "modes", "the user's")
    assert Catalog().open("debate").mode.description == "the user's"
    assert main(["trust"]) == 0
    assert Catalog().open("debate").mode.description == "the project's"
    write(Path(".csp/modes"), "changed")
    assert Catalog().open("debate").mode.description == "the user's"
