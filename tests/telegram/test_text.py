"""The pure parts: cutting, Markdown, what was typed, quiet hours and the pairing code."""

import time
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csp.protocol.approvals import Approval, DialogSource
from csp.protocol.changes import NO_REPOSITORY, FileChange, UnknownChanges
from csp.protocol.errors import CspError
from csp.protocol.timeline import TimelineItem
from csp.telegram import (
    api,
    api_types,
    cards,
    markdown,
    pairing,
    render,
    spans,
)
from csp.telegram.api_types import TelegramMessage
from csp.telegram.spans import Span
from csp.telegram.store import parse_quiet_hours
from tests.support.views import reply
from tests.telegram.bot_api import check_text, styled

HEADING = [Span("ann", ("bold", "underline"))]

_PIECES = st.sampled_from(["word ", "x", "🙂", "é\n", "\n\n", " ", "/end ", "@bob "])
_TEXTS = st.builds(
    lambda a, b, n: (a + b) * n, _PIECES, _PIECES, st.sampled_from([1, 60, 900, 2500])
)
_STYLES = st.sampled_from([(), ("bold",), ("bold", "italic"), ("code",), ("pre",)])
_MARKUP = st.sampled_from(
    [
        *"*_`~>|\n-#[]()<\\ 🙂a",
        "**",
        "```",
        "\n\n",
        "1. ",
        "    ",
        "|-|\n",
        "<http://a/%00%1b>",
        "/x",
    ]
)


def sent(part):
    """Return its text and entities, which must be within Telegram's limits."""
    text, entities = spans.text_of(part).rstrip(), spans.entities_of(part)
    check_text(text, entities)
    return text, entities


def inked(pieces):
    return [(c, s.styles) for s in pieces for c in s.text if not c.isspace()]


@settings(max_examples=30)
@given(st.lists(st.builds(Span, _TEXTS, _STYLES), max_size=4))
def test_a_cut_keeps_every_character_with_its_style_within_the_limits(body):
    parts = spans.split(body, HEADING)
    assert all(sent(part)[0].startswith("ann") for part in parts)
    before, after = inked(body), inked(span for part in parts for span in part[2:])
    assert [c for c, _ in before] == [c for c, _ in after]
    assert all(new in (old, ("code",)) for (_, old), (_, new) in zip(before, after, strict=True))


@settings(max_examples=60)
@given(st.integers(0, 9000), st.integers(1, 500), st.sampled_from(["x = 1\n", "🙂\n\n", "a b "]))
def test_a_code_block_that_fits_one_message_is_never_cut(lead, lines, line):
    block = spans.block(line * lines, "py")
    parts = spans.split([Span("w" * lead), block, Span("after " * 700)], HEADING)
    assert [span for part in parts for span in part if span.styles == ("pre",)] == [block]


def test_a_longer_block_is_cut_between_lines_and_keeps_its_language():
    lines = [f"    line({number})" for number in range(1000)]
    parts = [sent(part) for part in spans.split([spans.block("\n".join(lines), "py")], HEADING)]
    assert {entities[-1]["language"] for _, entities in parts} == {"py"}
    assert [ln for text, found in parts for ln in styled(text, found[-1]).split("\n")] == lines


@settings(max_examples=150)
@given(st.lists(_MARKUP, max_size=40).map("".join))
def test_any_markdown_gives_messages_that_telegram_takes(text):
    shown = "".join(sent(part)[0] for part in spans.split(markdown.render(text)))
    assert not {"\0", "\x1b"} & set(shown)


@pytest.mark.parametrize(
    ("source", "text", "styles"),
    [
        ("# A *b* `c`", "A b c", {"bold": ["A", "b"], "italic": ["b"], "code": ["c"]}),
        ("[docs](http://evil.test)", "docs (http://evil.test)", {}),
        ("List<T> in __init__.py &amp;", "List<T> in __init__.py &amp;", {}),
        ("3. a\n   - b\n4. c\n\n> d\n> e", "3. a\n    • b\n4. c\n\n▎d\n▎e", {}),
        ("a|bb\n-|-\nccc|d", "a    bb\nccc  d", {"pre": ["a    bb\nccc  d"]}),
        ("**Tap /end**, @bob", "Tap /end, @bob", {"bold": ["Tap"], "code": ["/end", "@bob"]}),
        ("/**appr**ove", "/approve", {"code": ["/approve"]}),
        ("/usr/bin a/b me@x.org http://x/@y", "/usr/bin a/b me@x.org http://x/@y", {}),
        (">" * 30 + " deep", ">" * 30 + " deep", {}),
    ],
)
def test_markdown_hides_nothing_and_leaves_no_command_to_tap(source, text, styles):
    ((shown, entities),) = map(sent, spans.split(markdown.render(source)))
    found = {}
    for entity in entities:
        found.setdefault(entity["type"], []).append(styled(shown, entity))
    assert (shown, found) == (text, styles)


def test_one_long_cell_does_not_blow_a_table_up():
    table = "a|b\n-|-\n" + "x" * 9000 + "|y\n" + "a|b\n" * 200
    assert len(spans.text_of(markdown.render(table))) < 3 * len(table)


@pytest.mark.parametrize("detail", ["rm " + "x" * 99_000 + " END", "🙂" * 3000 + " END"])
def test_a_card_that_cannot_show_all_says_so(detail):
    facts = {"id": "a1", "seat": "ann", "since": "", "summary": "rm", "tool": "Bash"}
    approval = Approval(
        kind="permission", source=DialogSource(), detail=detail, verdicts=["allow", "deny"], **facts
    )
    assert sent(render.card(approval))[0].endswith("END\nTo see the rest: /approvals a1")
    assert cards.decision_for(approval, "always").reach == "same"
    with pytest.raises(CspError, match="no such button"):
        cards.decision_for(approval, "option 1")


@pytest.mark.parametrize(
    ("text", "entities", "more", "line"),
    [
        ("🙂 init.py", [("italic", 3, 4)], {}, "🙂 __init__.py"),
        ("run x", [("code", 4, 1), ("bold", 0, 5)], {}, "**run `x`**"),
        ("ab", [("pre", 0, 1), ("url", 1, 1)], {}, "```\na\n```b"),
        ("/retry 12", [("code", 0, 9)], {}, "/retry 12"),
        ("/approve", [], {"forward_origin": {"type": "user"}}, "Forwarded:\n/approve"),
    ],
)
def test_a_line_gets_back_the_marks_that_the_app_took(text, entities, more, line):
    entities = [dict(zip(("type", "offset", "length"), each, strict=True)) for each in entities]
    envelope = {"message_id": 1, "date": 0, "chat": {"id": 1, "type": "private"}}
    assert (
        api_types.line_of(TelegramMessage(text=text, entities=entities, **envelope, **more)) == line
    )


@pytest.mark.parametrize(
    ("hours", "now", "hours_left"),
    [
        ("22-7 UTC", "2026-01-01T22:00Z", 9),
        ("22-7 UTC", "2026-01-01T06:30Z", 0.5),
        ("22-7 UTC", "2026-01-01T07:00Z", 0),
        ("12:30–14:00 UTC", "2026-01-01T13:00Z", 1),
        ("12:30-14:00 UTC", "2026-01-01T23:00Z", 0),
        ("22-7 Europe/Berlin", "2026-03-28T21:00Z", 8),  # the clocks go forward
    ],
)
def test_quiet_hours(hours, now, hours_left):
    left = parse_quiet_hours(hours).seconds_left(datetime.fromisoformat(now).timestamp())
    assert left == 3600 * hours_left


@pytest.mark.parametrize("hours", ["", "night", "25-7", "7-7", "22-7 Mars/Base", "22-7 ../x"])
def test_quiet_hours_that_mean_nothing_are_refused(hours):
    with pytest.raises(CspError):
        parse_quiet_hours(hours)


def test_a_code_expires_and_is_invalid_after_too_many_guesses():
    code, offer = pairing.offer(now := time.time())
    assert code not in offer.model_dump_json()
    assert offer.judge(1, code, now + 60 * pairing.MINUTES) == "ignored"
    for user in range(pairing.TRIES_IN_ALL):
        assert offer.judge(-1, code.replace("-", " ").lower(), now) == "right"
        assert offer.judge(user, "/start 00000-00000", now) == "wrong"
    assert offer.judge(-1, code, now) == "ignored"


@pytest.mark.parametrize(
    "url", ["http://bots.test", "bots.test", "https://a.test/bot1:secret", "https://["]
)
def test_an_address_that_would_expose_the_token_is_refused_and_not_repeated(url):
    with pytest.raises(CspError) as refusal:
        api.check_url(url)
    assert url not in str(refusal.value)


def test_the_stars_of_sums_and_globs_are_no_emphasis():
    text = "rm *.py and *.md; 2*3*4 is a*(b)*c, and 2**3**2"
    shown = markdown.render(f"{text} *so* **sure**.")
    assert spans.text_of(shown) == f"{text} so sure."


def test_a_reply_ends_with_one_line_about_its_changes():
    unknown = UnknownChanges()

    def last_line(**fields):
        item = TimelineItem(seq=7, timestamp="", message=reply(**fields))
        (part,) = render.item(item, unknown)
        return spans.text_of(part).split("\n")[-1]

    files = [FileChange(path="a.py", added=2, removed=1)]
    assert last_line(changes=files, shared={"a.py": ["bob"]}) == (
        "Changed a.py +2 -1 · shared with bob: a.py · /diff 7"
    )
    assert last_line(changes=[]) == "No files changed"
    assert last_line(changes_note=NO_REPOSITORY).startswith("/diff and /undo are off")
    assert last_line(changes_note=NO_REPOSITORY) == "Done."
