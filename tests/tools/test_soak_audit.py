"""The kill script's zeros mean something only if its audit can count a fault."""

import json

import pytest

from tools.soak.audit import Audit

WORDS = ["<left-0>", "<left-1>"]


def entry(kind, content):
    return {"type": kind, "message": {"content": content}}


def faults(folder, stored=(*WORDS, "ok"), given=WORDS):
    logs = {
        "left": [{"word": word, "to": ["ann"], "seq": n} for n, word in enumerate(WORDS)],
        "ann": [*(entry("user", word) for word in given), entry("assistant", "ok")],
        "journal": [
            {},
            *({"kind": "message", "seq": n, "content": c} for n, c in enumerate(stored)),
        ],
    }
    for name, events in logs.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(e) + "\n" for e in events))
    counts = Audit(folder, folder / "journal.jsonl", ["left"], ["ann"]).faults(retried=set())
    return [fault for fault, count in counts.items() if count]


@pytest.mark.parametrize(
    ("damage", "found"),
    [
        ({}, []),
        ({"stored": [WORDS[0], "ok"]}, ["messages lost"]),
        ({"stored": [*WORDS, "ok", WORDS[0]]}, ["messages doubled"]),
        ({"given": WORDS[:1]}, ["deliveries lost"]),
        ({"given": WORDS * 2}, ["deliveries doubled"]),
        ({"given": WORDS[::-1]}, ["deliveries out of order"]),
        ({"stored": WORDS}, ["finished replies lost"]),
        ({"stored": [*WORDS, "ok", "ok"]}, ["replies doubled"]),
    ],
)
def test_each_fault_is_counted_as_itself(tmp_path, damage, found):
    assert faults(tmp_path, **damage) == found
