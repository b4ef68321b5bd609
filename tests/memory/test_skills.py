"""Skills load in the forms in which people publish them."""

import pytest

from csp.memory import skill_format
from csp.memory.skills import SkillFolders
from csp.protocol.errors import Refused
from csp.storage import home, locations

FRONT = "---\nname: notes\ndescription: Drafts notes.\n---\n"


@pytest.fixture(autouse=True)
def no_skills_of_the_developer(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def put(folder, text, place=None):
    path = (place or home.project_root() / ".agents/skills") / folder / "SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    return path


def listed():
    found = SkillFolders().all()
    assert found.problems == []
    return {skill.name: skill.description for skill in found.skills}


@pytest.mark.parametrize(
    ("folder", "title", "name"),
    [
        ("release-notes", "Release Notes", "release-notes"),
        ("notes", "Release Notes Writer", "notes"),
        ("release_notes", "release_notes", "release-notes"),
        ("notes", "team:notes", "notes"),
        ("Release Notes v1.2", '""', "release-notes-v1-2"),
        ("发布说明", "发布说明", "发布说明"),
        ("notes", "n" * 70, "notes"),
        ("notes-main", "Notes", "notes"),
    ],
)
def test_a_name_outside_the_standard_gives_way_to_the_folder(folder, title, name):
    text = f"---\nname: {title}\ndescription: Drafts notes.\n---\nDo it.\n"
    put(folder, text)
    assert listed() == {name: "Drafts notes."}
    for wanted in (name, folder, title.strip('"') or name):
        assert SkillFolders().load(wanted) == text


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("# Notes\n\n![build](b.svg)\n\nDrafts\nnotes.\n\n---\n\nMore: text\n", "Drafts notes."),
        ("# Drafts notes\n", "Drafts notes"),
        ("---\nname: notes\n---\n# Notes\nDrafts notes.\n", "Drafts notes."),
        ("---\nname: notes\ndescription: Drafts notes.\n\n# Notes\nDo it.\n", "Drafts notes."),
        ("---\n\x1b[32mdescription: Drafts notes.\x1b[0m\n---\nDo it.\n", "Drafts notes."),
        ("---\n---\nDrafts notes.\n", "Drafts notes."),
        ("---\nname: notes\nsummary: Drafts notes.\n---\n", "Drafts notes."),
        (f"<!-- Licence\n - MIT -->\n\n{FRONT}", "Drafts notes."),
        (f"# Notes\n\n{FRONT}", "Drafts notes."),
        (f"```skill\n{FRONT}Do it.\n```\n", "Drafts notes."),
        ("---\n# A comment\nName: notes\nDescription: Drafts notes.\n...\n", "Drafts notes."),
        ("---\nname:notes\ndescription:Drafts notes.\n---\n", "Drafts notes."),
        ("---\nname：notes\ndescription：写说明\n---\n", "写说明"),
        ("---\ndescription: Use when: asked\n  or told.\n---\n", "Use when: asked or told."),
        ("---\ndescription: >-\n  Drafts\n  notes.\nhint: [a] [b]\n---\n", "Drafts notes."),
        ("---\ndescription: |\n\tDrafts notes.\n---\n", "Drafts notes."),
        ('---\ndescription: "Use for "notes"."\n---\n', 'Use for "notes".'),
        ("---\ndescription: [beta] Drafts notes.\n---\n", "[beta] Drafts notes."),
        ("---\ndescription: Old.\ndescription: Drafts notes.\n---\n", "Drafts notes."),
        ("---\ndescription:\n  - Drafts.\n  - Edits.\n---\n", "Drafts. Edits."),
        ("---\ndescription:\n  en: Drafts.\n  de: Entwirft.\n---\n", "Drafts. Entwirft."),
        ("---\nmetadata:\n  description: No.\ndescription: Use: it\n---\n", "Use: it"),
    ],
)
def test_a_description_is_found_however_the_file_begins(text, description):
    put("notes", text)
    assert listed() == {"notes": description}


def test_the_skills_of_a_cloned_collection_are_found():
    put("collection/skills/notes", FRONT)
    put("collection/skills/notes/examples/sample", "An example.")
    put("collection/node_modules/other", "A dependency.")
    assert listed() == {"notes": "Drafts notes."}


def test_two_skills_with_one_name_both_load():
    put("first", FRONT + "One")
    put("second", FRONT + "Two")
    assert [*listed()] == ["notes", "second"]
    assert SkillFolders().load("second").endswith("Two")


def test_a_users_skill_file_can_be_a_link_to_their_dotfiles(tmp_path):
    link = put("notes", "", place=locations.config_folder() / "skills")
    link.unlink()
    link.symlink_to(put("notes", FRONT, place=tmp_path / "dotfiles"))
    assert listed() == {"notes": "Drafts notes."}


def test_a_proposed_skill_cannot_name_a_folder_elsewhere():
    assert skill_format.heading_of(FRONT.replace("notes", "../../x", 1)).name == "x"
    with pytest.raises(Refused, match="`name:`"):
        skill_format.heading_of("Do it.")
