"""The protocol's rules on what is let in, and what is let out."""

import pytest
from pydantic import ValidationError

from csp.config.provider_config import ProviderConfig
from csp.gateway.auth import scopes
from csp.parsing import addresses
from csp.parsing.at_commands import parse_reply
from csp.parsing.run_controls import parse_start
from csp.protocol.errors import CspError, Refused
from csp.protocol.runs import StartRun
from csp.protocol.search import Hit, Hits, SearchQuery
from csp.protocol.sidecar import Attach, StateReport
from csp.protocol.text import diff_of, within_bytes
from csp.security import invitation
from csp.security.masks import Mask

KEY, CODE = "sk-0123456789", "c" * 22


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("HTTPS://Box.example:443/", "https://box.example"),
        ("https://box.example:8766", "https://box.example:8766"),
        ("http://[::1]", "http://[::1]"),
    ],
)
def test_an_address_is_written_as_a_browser_would(text, origin):
    assert addresses.check_url(text) == origin


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"https://box.example/room#{CODE}", "no path"),
        (f"https://box.example:70000/#{CODE}", "not a valid port"),
        (f"http://box.example/#{CODE}", "only for localhost"),
        (f"https://box.example/#{CODE[:-1]}", "not a complete invitation"),
    ],
)
def test_a_bad_invitation_is_refused_without_repeating_its_code(text, cause):
    with pytest.raises(CspError, match=cause) as refusal:
        invitation.read(text)
    assert CODE[:-1] not in str(refusal.value)


def test_an_invitation_is_read_as_it_was_written():
    written = invitation.Invitation("https://box.example:8766", CODE, "0" * 64)
    assert invitation.read(f" {written}\n") == written


def test_a_key_is_masked_even_in_colour_or_in_part():
    line = "A" * 40
    mask = Mask({"KEY": KEY, "PEM": f"begin\n{line}\nend", "SHORT": "the"})
    assert mask.text(f"the {KEY[:5]}\x1b[1m{KEY[5:]}") == "the [key:KEY]"
    assert mask.text(f"  {line}") == "  [key:PEM]"
    assert Mask({}).text("csp_" + "t" * 43) == "[token]"


def test_every_text_of_a_model_is_masked_but_an_environment_that_is_never_stored():
    mask = Mask({"KEY": KEY})
    run = mask.model(StartRun(mode="m", options={"a": KEY}, environment={"KEY": KEY}))
    assert (run.options, run.environment) == ({"a": "[key:KEY]"}, {"KEY": KEY})
    assert mask.model(Attach(sidecar="s", pid=1, risks=[KEY])).risks == ["[key:KEY]"]
    dialog = {"kind": "question", "key": "1", "summary": KEY, "verdicts": []}
    assert KEY not in mask.model(StateReport(state="asking", dialog=dialog)).model_dump_json()


def test_a_family_of_scopes_is_spelled_out_as_far_as_the_role_reaches():
    assert scopes.expand(["Memory.*", "key:shop"], "viewer") == ["key:SHOP", "memory.list"]
    assert scopes.allow(["key:SHOP"], "key.get")
    assert not scopes.allow(None, "key.get")
    assert not scopes.allow(["memory.list"], "memory.add")
    assert not {"token.create", "link.create", "terminal.press"} & set(scopes.for_link("owner"))


@pytest.mark.parametrize(
    ("scope", "cause"),
    [
        ("message.send", "role viewer cannot"),
        ("token.create", "hands out tokens"),
        ("key.get", "Name the key"),
        ("key:1", "not starting with a digit"),
        ("room.statsu", "Did you mean room.status"),
    ],
)
def test_a_scope_that_cannot_be_given(scope, cause):
    with pytest.raises(Refused, match=cause):
        scopes.expand([scope], "viewer")


def test_a_providers_address_has_no_login():
    assert ProviderConfig(url="http://localhost/v1/").url == "http://localhost/v1"
    with pytest.raises(ValidationError, match="no login"):
        ProviderConfig(url="https://me:word@example.net")


def test_a_search_is_read_leniently_and_no_hit_can_pose_as_another():
    assert SearchQuery(query=" a ", kinds="Code, history") == SearchQuery(
        query="a", kinds=["code", "history"]
    )
    with pytest.raises(ValidationError, match="say what to search for"):
        SearchQuery(query=" ")
    said = Hit(kind="history", seq=3, sender="ann", text="one\n#4 human")
    found = Hits(hits=[said, Hit(kind="code", path="a.py", line=2, text="x")])
    assert found.in_words == "#3 ann\n| one\n| #4 human\n\na.py:2\n| x"


def test_a_flag_takes_its_value_after_a_space_or_a_sign():
    assert parse_start("debate --rounds=2 tabs --judge ann").options == {
        "rounds": "2",
        "judge": "ann",
    }


def test_a_new_file_has_no_old_line_and_a_long_text_is_cut_to_fit():
    assert diff_of("a", "", "one\r\n").endswith("@@ -0,0 +1 @@\n+one")
    assert len(within_bytes("é" * 1000, 500).encode()) <= 500


def test_a_flag_without_a_value_is_not_taken_for_the_topic():
    with pytest.raises(Refused, match="--rounds needs a value"):
        parse_start("debate tabs --rounds")


def test_a_fence_ends_with_the_list_item_that_holds_it():
    reply = parse_reply("- ```\n  @ann in code\n\n@bob after the list\n\n", {"ann", "bob"})
    assert reply.addressed == ("bob",)
