"""Each paragraph, list item and table row of the security pages has its tests in claims.toml."""

import re
import tomllib
from pathlib import Path

TESTS = Path(__file__).parents[1]
PAGES = ("docs/concepts/security.md", "docs/reference/security.md")
MANUAL = "\n".join((TESTS.parent / page).read_text() for page in PAGES)
PROOFS = tomllib.loads(Path(__file__).with_name("claims.toml").read_text())
CHECKED_CELL_BY_CELL = ("| Methods |", "| Events |")  # by gateway/auth/test_access.py


def claims():
    """Yield each with the heading that it stands under."""
    heading = ""
    without_comments = re.sub(r"<!--.*-->\n", "", MANUAL)
    for block in without_comments.strip().split("\n\n"):
        if block.startswith("#"):
            heading = block.lstrip("# ")
        elif block.startswith("- "):
            yield from ((heading, item) for item in re.split(r"(?m)^- ", block)[1:])
        elif not block.startswith(("|", "```")):
            yield heading, " ".join(block.split())
        elif not block.startswith(("```", *CHECKED_CELL_BY_CELL)):
            yield from ((heading, row.lstrip("| ")) for row in block.splitlines()[2:])


def test_each_claim_has_one_entry_and_each_entry_one_claim():
    matched = []
    for heading, claim in claims():
        entries = [words for words in PROOFS.get(heading, ()) if claim.startswith(words)]
        assert len(entries) == 1, f"Name its tests in claims.toml: {claim}"
        matched.append((heading, entries[0]))
    assert matched == [(heading, words) for heading in PROOFS for words in PROOFS[heading]]


def test_each_named_test_exists_and_only_a_warning_needs_none():
    for heading, entries in PROOFS.items():
        for words, tests in entries.items():
            assert tests or heading == "What is not protected", words
            for file, _, name in (test.partition("::") for test in tests):
                assert re.search(rf"(?m)^(async )?def {name}\(", (TESTS / file).read_text()), name
