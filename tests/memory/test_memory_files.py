import pytest
from hypothesis import given
from hypothesis import strategies as st

from csp.memory import entries, skill_format
from csp.memory.skills import SkillFolders
from csp.memory.store import MemoryStore
from csp.protocol.errors import Refused
from csp.storage import home, locations

BY_HAND = """\
# Notes

A paragraph
on two lines.

* An item _(ann, 2026-01-05, room shop #12)_
1. With code:
   ```
   - no item

   ```
"""


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode())
    return path


def skill(name, description="Does it."):
    return f"---\nname: {name}\ndescription: {description}\n---\nBody of {name}\n"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def test_what_a_person_wrote_is_read_and_stays_as_it_is():
    file = put(home.memory_folder() / "memory.md", "\ufeff" + BY_HAND.replace("\n", "\r\n"))
    shelf = MemoryStore()
    assert [(fact.text, fact.author) for fact in shelf.facts()] == [
        ("A paragraph on two lines.", ""),
        ("An item", "ann"),
        ("With code: ``` - no item ```", ""),
    ]
    fact, _ = shelf.remember("Café opens at 9.", "bob", "today")
    assert shelf.remember("café  opens at 9.", "ann", "later") == (fact, False)
    shelf.forget(fact.id.upper())
    assert file.read_bytes().decode().rstrip() == BY_HAND.replace("\n", "\r\n").rstrip()


def test_an_open_fence_swallows_no_fact_and_a_comment_is_none():
    put(home.memory_folder() / "MEMORY.md", "<!-- prettier-ignore -->\n- ```sh\n  make\n  ```\n")
    fact, _ = MemoryStore().remember("Later.", "ann", "today")
    assert [found.text for found in MemoryStore().facts()] == ["```sh make ```", "Later."]
    assert MemoryStore().forget(fact.id) == fact


@given(st.lists(st.text("ab -#`_(),*\n1.", min_size=1).filter(str.strip), max_size=4))
def test_any_words_come_back_as_they_were_kept(texts):
    facts, text = [entries.fact(t, "ann", "today", "f") for t in texts], ""
    for fact in facts:
        text = entries.with_fact(text, fact, "Memory")
    assert entries.read(text, "f") == facts


def test_a_fact_that_is_too_long_or_unknown_is_refused():
    with pytest.raises(Refused, match="1 to 1,000 characters"):
        MemoryStore().remember("x" * 1001, "ann", "today")
    with pytest.raises(Refused, match="No fact has the id"):
        MemoryStore().forget("abc")


def test_a_strangers_link_leads_no_file_into_a_briefing(tmp_path):
    secret = put(tmp_path / "secret" / "SKILL.md", skill("secret"))
    home.memory_folder().mkdir(parents=True)
    (home.memory_folder() / "MEMORY.md").symlink_to(secret)
    for use in (MemoryStore().facts, lambda: MemoryStore().remember("x", "ann", "today")):
        with pytest.raises(Refused, match="leads out"):
            use()
    put(home.project_root() / ".csp/skills/own/SKILL.md", skill("own"))
    (home.project_root() / ".csp/skills/link").symlink_to(secret.parent)
    assert [found.name for found in SkillFolders().all().skills] == ["own"]
    with pytest.raises(Refused, match="leads out"):
        SkillFolders().load("own/../../../../secret/SKILL.md")


def test_the_projects_skill_outranks_the_users(tmp_path):
    put(tmp_path / ".agents/skills/a/SKILL.md", skill("a", "The user's."))
    put(home.project_root() / ".csp/skills/a/SKILL.md", skill("a", "Use when: x"))
    assert [(s.name, s.description) for s in SkillFolders().all().skills] == [("a", "Use when: x")]


def test_a_skill_that_was_saved_on_windows_is_read():
    text = "\ufeff" + skill("B").replace("\n", "\r\n")
    put(locations.config_folder() / "skills/b/skill.md", text)
    assert [(s.name, s.description) for s in SkillFolders().all().skills] == [("b", "Does it.")]


def test_a_broken_skill_is_named_and_the_others_stay():
    put(home.project_root() / ".csp/skills/a/SKILL.md", skill("a"))
    put(home.project_root() / ".csp/skills/c/SKILL.md", "\n")
    found = SkillFolders().all()
    assert [s.name for s in found.skills] == ["a"]
    assert "skills/c is left out: it needs a `description`" in found.problems[0]


def test_a_skills_other_files_can_be_loaded():
    folder = put(home.project_root() / ".csp/skills/a/SKILL.md", skill("a")).parent
    put(folder / "notes/more.md", "More")
    assert SkillFolders().load("a").endswith("Load as a/FILE: notes/more.md")
    assert SkillFolders().load("A/notes/more.md") == "More"


def test_only_blocks_of_shell_code_are_tried():
    text = skill("a") + "```sh\none\n```\n```python\nno\n```\n1. x\n   ```Bash\n   two\n   ```\n"
    assert skill_format.commands_of(text) == "one\ntwo\n"


def test_a_link_to_the_projects_secrets_is_no_memory():
    secret = put(home.project_root() / ".env", "TOKEN=1")
    home.memory_folder().mkdir(parents=True)
    (home.memory_folder() / "MEMORY.md").symlink_to(secret)
    with pytest.raises(Refused, match="not Markdown"):
        MemoryStore().facts()


def test_an_open_fence_or_a_broken_log_hides_no_other_entry():
    put(home.memory_folder() / "MEMORY.md", "```\nnever closed")
    for text in ("One.", "Two."):
        MemoryStore().remember(text, "ann", "today")
    assert [fact.text for fact in MemoryStore().facts()][1:] == ["One.", "Two."]
    MemoryStore().log("2026-01-02", "Won.", "csp", "noon")
    (home.memory_folder() / "log" / "2026-01-01.md").write_bytes(b"- caf\xe9 \x81")
    assert MemoryStore().recent_log()[-1].text == "Won."


def test_a_fact_that_was_copied_in_colour_keeps_its_author():
    text = "\x1b[32m- Staging is slow. _(ann, 2026-01-05)_\x1b[0m\n- Deploys need a ticket.\n"
    facts = [(fact.text, fact.author) for fact in entries.read(text, "MEMORY.md")]
    assert facts == [("Staging is slow.", "ann"), ("Deploys need a ticket.", "")]
