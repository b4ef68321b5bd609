"""The finder, on real files and a real index, by words alone."""

import contextlib
import os
import resource
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csp.protocol.search import SearchQuery, SearchRequest
from csp.protocol.text import plain
from csp.protocol.usage import FEWEST_BYTES_A_TOKEN
from csp.search import chunks, store
from csp.search.code import Code
from csp.search.index import Index, IndexedDocument
from csp.search.searcher import Searcher
from csp.search.terms import Query
from csp.storage import home, locations

LANGUAGES = {  # each | is a line break
    "a.py": "import os||# Why.|@cached|def first():|  pass||class Box:|  def second(self): pass",
    "a.js": "let os;||// Why.|export const first = () => {|  return;|};||class Box {|second() {}}",
    "a.TS": "let os;||// Why.|export interface first {|  a: 1;|}||class Box {|  second(): void {}}",
    "a.go": "package os||// Why.|func first() {|  return|}||type Box int|func (b Box) second() {}",
    "a.rs": "use os;||/// Why.|#[inline]|fn first() {|}||impl Box {|  fn second() {}}",
}


def write(files):
    for name, text in files.items():
        (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.fixture
def search():
    write({locations.config_folder() / "csp.toml": '[search]\nmodel = ""'})
    with contextlib.closing(Searcher(None)) as finder:

        def search(query, kinds=("code",), tools=None, **more):
            wanted = SearchQuery(query=query, **more)
            return finder.answer(SearchRequest(wanted=wanted, kinds=kinds, tools=tools or {}))

        yield search


def places(found):
    return [hit.place for hit in found.hits]


@pytest.mark.parametrize("name", LANGUAGES)
def test_code_is_cut_by_definition_with_the_comment_above_it(name):
    cut = chunks.of_file(name, LANGUAGES[name].replace("|", "\n"))
    lines = {chunk.title.split()[-1]: chunk.line for chunk in cut}
    assert (lines["first"], lines["second"]) == (3, 9)


@settings(max_examples=50)
@given(st.lists(st.sampled_from(["def f():", " x", "class é:", "\n", "\n\n", "w" * 700, "("])))
def test_chunks_are_bounded_and_lose_no_letter_and_name_their_line(pieces):
    text = "".join(pieces)
    cut = chunks.of_file("a.py", text)
    assert [c for one in cut for c in one.text if c.isalnum()] == [c for c in text if c.isalnum()]
    for line, _, body in cut:
        assert len(body) <= chunks.MAX_CHARS
        assert body.split("\n")[0] in text.split("\n")[line - 1]


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"\"'*^:-+(){}%_\\ .", "AND", "NEAR", "NOT", "title", "日本", "ß"]))
)
def test_any_punctuation_is_just_text(pieces):
    if query := plain("".join(pieces)).strip():
        with contextlib.closing(Index(None)) as index:
            index.put([IndexedDocument("a", 0, [chunks.Chunk(1, "", f"so {query} said")])])
            assert index.matching(Query(query), 5) == [1]


def test_a_name_is_found_by_its_parts_and_a_word_by_its_stem(search):
    write(
        {"a.js": "\n\nfunction parseHttpUrl() {}", "b.txt": "Cafés retried", "c.txt": "東京に行く"}
    )
    asked = ("url", "parse_http_url", "cafe", "retrying", "東京")
    expected = ["a.js:3", "a.js:3", "b.txt:1", "b.txt:1", "c.txt:1"]
    assert [places(search(query)) for query in asked] == [[place] for place in expected]


def test_ordinary_encodings_are_read(search):
    text = "one\r\n\r\ndef zebra():\r\n    pass\r\n"
    write({f"{name}.py": text.encode(name) for name in ("utf-16", "utf-8-sig")})
    assert sorted(places(search("zebra"))) == ["utf-16.py:3", "utf-8-sig.py:3"]


def test_what_is_ignored_binary_secret_or_elsewhere_is_never_shown(search, tmp_path):
    key = "ghp_" + "a1" * 18
    write({".gitignore": "made/", "made/a": "zebra", "b.bin": b"zebra\0", ".env": "A=zebra"})
    write({"k.txt": f"zebra\n-----BEGIN PRIVATE KEY-----\n{'A' * 64}", "ok.py": f"zebra = '{key}'"})
    write({".aider.chat.history.md": "zebra", ".gemini/chats/1.json": "zebra"})
    write({tmp_path / "outside": "zebra"})
    os.symlink(tmp_path / "outside", "link.txt")
    assert [hit.text for hit in search("zebra").hits] == ["zebra = '[secret]'"]


def test_no_hit_outlasts_an_edit_a_removal_or_a_new_ignore(search):
    write(dict.fromkeys(("a.txt", "b.txt", "c.txt"), "zebra"))
    assert len(search("zebra").hits) == 3
    write({"a.txt": "horse", ".gitignore": "c.txt"})
    os.remove("b.txt")
    assert (places(search("zebra")), places(search("horse"))) == ([], ["a.txt:1"])


def test_only_the_chunks_that_changed_are_redone():
    write({"a.py": "def one(): pass\ndef two(): pass\n", "b.py": "def three(): pass\n"})
    with contextlib.closing(Code()) as code:
        list(code.refresh())
        before = set(code.index.unembedded())
        write({"a.py": "def new(): pass\ndef one(): pass\ndef two(): pass\n"})
        list(code.refresh())
        [added] = set(code.index.unembedded()) - before
        assert (code.changed, code.index.passages([added])[added].chunk.line) == (1, 1)
        assert sorted(one.chunk.line for one in code.index.passages(before).values()) == [1, 2, 3]


@pytest.mark.parametrize("harm", ["deleted", "damaged"])
def test_losing_the_index_loses_nothing(search, tmp_path, harm):
    write({"a.txt": "zebra", tmp_path / "other" / "b.txt": "horse"})
    store.keep_folders(home.project_root(), [home.project_root(), tmp_path / "other"])
    store.keep_summary("horse", "ann", "About a steed.")
    before = search("zebra steed")
    assert sorted(places(before)) == [f"{tmp_path}/other/b.txt:1", "a.txt:1"]
    if harm == "deleted":
        shutil.rmtree(locations.index_folder())
    for path in locations.index_folder().glob("*/code.sqlite*"):
        path.unlink()
        path.write_bytes(b"rubbish" * 1000)
    assert search("zebra steed") == before


@pytest.mark.parametrize("tokens", [50, 300, 2000])
def test_hits_fit_the_budget_and_are_cut_to_the_match(search, tokens):
    write({f"{n}.txt": "héllo wörld\n" * 60 + "the zebra\n" + "hay\n" * 30 for n in range(9)})
    found = search("zebra", tokens=tokens)
    assert 0 < len(found.in_words.encode()) <= tokens * FEWEST_BYTES_A_TOKEN
    assert {hit.line + hit.text.split("\n").index("the zebra") for hit in found.hits} == {61}


def test_the_memory_and_the_callers_own_tools_are_searched(search):
    write(
        {
            ".csp/memory/MEMORY.md": "- Hay.\n- Zebras bite.",
            ".csp/memory/log/2026-01-02.md": "- A zebra won.",
        }
    )
    found = search("zebra", ("code", "memory", "tools"), {"zoo_feed": "Feed a zebra."})
    assert sorted(places(found)) == [
        ".csp/memory/MEMORY.md:2",
        ".csp/memory/log/2026-01-02.md:1",
        "tool zoo_feed",
    ]
    assert places(search("zebra", ["tools"])) == []


def test_a_model_that_cannot_be_had_leaves_the_words_and_a_note(search, monkeypatch):
    monkeypatch.setattr("csp.system.extras.has", lambda _: True)  # Python 3.15 has no onnxruntime
    write({"a.txt": "zebra", locations.config_folder() / "csp.toml": '[search]\nmodel = "./none"'})
    found = search("zebra")
    assert places(found) == ["a.txt:1"]
    assert found.notes[0].startswith("The search used only keywords. none is not a folder")


def test_on_a_full_disk_it_still_finds_and_names_the_disk(search):
    write({"a.py": "def rebate(): pass"})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))  # no file can grow
    try:
        found = [search("rebate", kinds=("code", "memory")) for _ in range(2)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    for each in found:
        assert places(each) == ["a.py:1"]
        (note,) = each.notes
        assert note.startswith("The disk at /")

    again = search("rebate")
    assert (places(again), again.notes) == (["a.py:1"], [])
    assert Code().index.stamps().keys() == {"a.py"}
