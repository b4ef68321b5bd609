import os
import shutil

import pytest

from csp.agent_tools import file_tools, sandbox
from csp.agent_tools.tool_set import ToolSet
from csp.config.access_levels import Access
from csp.storage import locations


async def test_read_gives_ranges_and_is_capped(desk):
    assert await desk.ok("read", path="a.py", start=2, lines=1) == (
        "2\ttwo\n[It has 3 lines. Continue with start=3.]"
    )
    (desk.root / "long").write_text(("x" * 5000 + "\n") * 100)
    assert len(await desk.ok("read", path="long")) < 25_000
    (desk.root / "blob").write_bytes(b"\0\1")
    os.mkfifo(desk.root / "pipe")
    assert "binary" in await desk.error("read", path="blob")
    assert "not a file" in await desk.error("read", path="pipe")
    assert desk.asked == []


async def test_list_glob_and_grep_leave_out_what_is_ignored_or_secret(desk):
    for name in ("src/b.py", "build/c.py", ".env"):
        (desk.root / name).parent.mkdir(exist_ok=True)
        (desk.root / name).write_text("two\r\n")
    (desk.root / ".gitignore").write_text("build/\n")
    assert await desk.ok("list") == ".env\n.gitignore\na.py\nbuild/\nsrc/"
    assert await desk.ok("glob", pattern="**/*.py") == "a.py\nsrc/b.py"
    assert await desk.ok("grep", pattern="^two$") == "a.py:2:two\na.py:3:two\nsrc/b.py:1:two"
    assert "not a valid regular expression" in await desk.error("grep", pattern="(")
    desk.deny()
    assert await desk.error("read", path=".env") == "No."


@pytest.mark.parametrize("guess", ["KEY=hunter2\n", "KEY=wrong\n"])
async def test_a_write_tells_nothing_of_a_file_that_may_not_be_read(desk, guess):
    (desk.root / ".env").write_text("KEY=hunter2\n")
    desk.deny()
    assert await desk.error("write", path=".env", content=guess) == "No."
    desk.access = Access(level="full")
    assert await desk.error("write", path="../outside/diary", content="dear diary\n") == "No."


async def test_a_glob_can_have_braces_or_be_absolute(desk):
    for name in ("b.js", "c.md", "{d}.md"):
        (desk.root / name).write_text("two\n")
    assert await desk.ok("glob", pattern="**/{a,b,c}.{py,js}") == "a.py\nb.js"
    assert await desk.ok("glob", pattern="{d}.md") == "{d}.md"
    assert await desk.ok("grep", pattern="two", glob="*.{js,ts}") == "b.js:1:two"
    assert await desk.ok("glob", pattern=f"{desk.root}/*.js") == "b.js"
    assert "more than 100" in await desk.error("glob", pattern="{a,b}" * 40)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.{js,{ts,py}}", "a.py src/b.js src/c.py"),
        ("{src/*.{py,js},a.py}", "a.py src/b.js src/c.py"),
        ("{./src,./tests}/*.py", "src/c.py"),
        ("{ROOT/a.py,ROOT/src/b.js}", "a.py src/b.js"),
        ("ROOT/{src,tests}/*.py", "src/c.py"),
        ("/src/*.py", "src/c.py"),
        ("./*.py", "a.py"),
        (r"\{a,b\}.md", "{a,b}.md"),
        ("[{]a,b[}].md", "{a,b}.md"),
        (r"{a,\{a\,b\}}.md", "a.md {a,b}.md"),
        ("{a,{d}}.md", "a.md {d}.md"),
    ],
)
async def test_a_glob_is_read_as_a_shell_would(desk, pattern, found):
    (desk.root / "src").mkdir()
    for name in ("src/b.js", "src/c.py", "a.md", "{a,b}.md", "{d}.md"):
        (desk.root / name).touch()
    pattern = pattern.replace("ROOT", str(desk.root))
    assert (await desk.ok("glob", pattern=pattern)).split() == found.split()


@pytest.mark.parametrize("folder", ["~/project", "HOME/link", "HOME/outside", "../outside"])
async def test_a_glob_that_names_another_folder_is_told_to_use_path(desk, tmp_path, folder):
    (tmp_path / "link").symlink_to("project")
    pattern = folder.replace("HOME", str(tmp_path)) + "/*"
    assert "`path`" in await desk.error("glob", pattern=pattern)
    assert "`path`" in await desk.error("grep", pattern=".", glob=f"{{a.py,{pattern}}}")


async def test_a_regex_that_never_ends_is_stopped(desk, monkeypatch):
    monkeypatch.setattr(file_tools, "_GREP_SECONDS", 0.3)
    (desk.root / "a.py").write_text("a" * 80 + "!")
    assert "stopped after" in await desk.error("grep", pattern="(a+)+$")


@pytest.mark.parametrize(
    "path", ["../outside/diary", "link/diary", "~/outside/diary", ".git/config", ".GIT/hooks/x"]
)
async def test_limited_reaches_nothing_outside_and_does_not_even_ask(desk, path):
    (desk.root / "link").symlink_to("../outside")
    calls = {
        "read": {},
        "list": {},
        "glob": {"pattern": "*"},
        "grep": {"pattern": "."},
        "write": {"content": "x"},
        "edit": {"old": "dear", "new": "x"},
        "git": {"action": "blame"},
    }
    for name, arguments in calls.items():
        assert path in await desk.error(name, path=path, **arguments)
    assert "diary" not in await desk.ok("grep", pattern=".")
    assert desk.asked == []


async def test_full_asks_for_what_is_not_granted_and_never_reaches_csps_own(desk, tmp_path):
    desk.access = Access(level="full")
    await desk.ok("read", path="../outside/diary")
    desk.access = Access(level="full", read=[str(tmp_path)], write=[str(tmp_path / "outside")])
    await desk.ok("read", path="../outside/diary")
    await desk.ok("write", path="../outside/new", content="x")
    await desk.ok("write", path="../new", content="x")
    assert [wanted.tool for wanted in desk.asked] == ["", "write", ""]  # a rule needs a tool
    locations.state_folder().mkdir()
    (locations.state_folder() / "token").write_text("csp-token")
    assert "CSP itself" in await desk.error("read", path=str(locations.state_folder() / "token"))
    assert "csp-token" not in await desk.ok("grep", pattern="token", path="..")


async def test_an_edit_is_exact_and_keeps_the_files_form(desk):
    assert "2 times" in await desk.error("edit", path="a.py", old="two", new="2")
    assert "not in the file" in await desk.error("edit", path="a.py", old="ONE", new="1")
    (desk.root / "a.py").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n")
    (desk.root / "a.py").chmod(0o755)
    await desk.ok("edit", path="a.py", old="one\ntwo", new="1\n2")
    assert (desk.root / "a.py").read_bytes() == b"\xef\xbb\xbf1\r\n2\r\ncaf\xe9\r\n"
    assert os.access(desk.root / "a.py", os.X_OK)
    assert "\n-two\n" in desk.asked[0].detail


async def test_nothing_is_written_but_what_was_allowed(desk):
    desk.on_ask = lambda: (desk.root / "a.py").write_text("the human's")
    assert "meanwhile" in await desk.error("write", path="a.py", content="x")
    desk.on_ask = lambda: (desk.root / "d").symlink_to("../outside")
    assert "leads out" in await desk.error("write", path="d/new", content="x")
    desk.deny()
    await desk.error("write", path="a.py", content="x")
    assert "smaller steps" in await desk.error("write", path="a.py", content="x\n" * 60_000)
    assert (desk.root / "a.py").read_text() == "the human's"


async def test_a_command_is_bounded_in_time_and_output(desk):
    assert await desk.error("shell", command="echo no; exit 3") == "no\n[exit status 3]"
    assert "stopped after 1s" in await desk.error("shell", command="sleep 300", timeout=1)
    assert len(await desk.ok("shell", command="seq 200000")) < 17_000


async def test_without_confinement_every_command_asks_and_no_rule_can_answer(desk, monkeypatch):
    monkeypatch.setattr(sandbox, "is_possible", lambda: False)
    await desk.ok("shell", command="true")
    assert (desk.asked[0].tool, "nothing confines it" in desk.asked[0].detail) == ("", True)


async def test_a_commit_has_the_named_files_alone_and_runs_no_hook(desk):
    (hook := desk.root / ".git/hooks/pre-commit").write_text("#!/bin/sh\ntouch hooked\n")
    hook.chmod(0o755)
    (desk.root / "staged").write_text("the human's")
    desk.git("add", "staged")
    await desk.ok("git_commit", message="Add a", paths=["a.py"])
    assert "+one" in desk.asked[0].detail
    (desk.root / "a.py").write_text("uno\n")
    desk.deny()
    await desk.error("git_commit", message="Change a", paths=["a.py"])
    assert (await desk.ok("git", action="status")).split("\n")[1:] == [" M a.py", "A  staged"]
    assert "+uno" in await desk.ok("git", action="diff")
    assert (await desk.ok("git", action="log")).endswith(": Add a")
    assert "one" in await desk.ok("git", action="blame", path="a.py", revision="HEAD")
    for revision in ("--output=x", "HEAD:a.py"):
        assert "revision" in await desk.error("git", action="diff", revision=revision)


async def test_a_diff_shows_a_secret_only_by_name_and_with_leave(desk):
    (desk.root / "sub").mkdir()
    (desk.root / "sub/.env").write_text("KEY=old\n")
    await desk.ok("git_commit", message="Add", paths=["a.py", "sub/.env"])
    (desk.root / "sub/.env").write_text("KEY=hunter2\n")
    (desk.root / "a.py").write_text("new\n")
    desk.asked.clear()
    diff = await desk.ok("git", action="diff")
    assert ("+new" in diff, "sub/.env changed" in diff, "KEY" in diff) == (True, True, False)
    assert "KEY" not in await desk.ok("git", action="diff", path="sub", revision="HEAD")
    assert desk.asked == []
    assert "hunter2" in await desk.ok("git", action="diff", path="sub/.env")
    assert len(desk.asked) == 1


@pytest.mark.parametrize("names", [(".env", "settings.txt"), ("settings.txt", ".env")])
async def test_a_renamed_secret_is_a_secret_under_both_names(desk, names):
    (desk.root / names[0]).write_text("KEY=hunter2\n")
    await desk.ok("git_commit", message="Add", paths=[names[0]])
    desk.git("mv", *names)
    desk.asked.clear()
    diff = await desk.ok("git", action="diff", revision="HEAD")
    assert ("KEY" in diff, "settings.txt changed" in diff, desk.asked) == (False, True, [])
    assert "hunter2" in await desk.ok("git", action="diff", revision="HEAD", path="settings.txt")
    desk.deny()
    assert await desk.error("git", action="diff", revision="HEAD", path="settings.txt") == "No."


async def test_a_diff_is_between_commits_alone(desk):
    (desk.root / "secrets").mkdir()
    (desk.root / "secrets/db.txt").write_text("KEY=hunter2\n")
    await desk.ok("git_commit", message="Add a secret", paths=["secrets/db.txt"])
    await desk.ok("git_commit", message="Add a", paths=["a.py"])
    tree, blob = desk.git("rev-parse", "HEAD:secrets", "HEAD:secrets/db.txt").split()
    for revision, path in [(blob[:8], "a.py"), (tree, "."), (f"{tree}..HEAD", ".")]:
        assert "not a commit" in await desk.error(
            "git", action="diff", revision=revision, path=path
        )
    for revision in ("HEAD~", "HEAD~..", "HEAD~...HEAD", "HEAD^-"):
        assert "+one" in await desk.ok("git", action="diff", revision=revision)


async def test_a_diff_in_a_subfolder_names_secrets_as_the_other_tools_do(desk):
    (inner := desk.root / "secrets/app").mkdir(parents=True)
    desk.bench = ToolSet(inner, Access, desk.ask)
    for name in (".env", "n.txt"):
        (inner / name).write_text("old\n")
    await desk.ok("git_commit", message="Add", paths=[".env", "n.txt"])
    (inner / ".env").write_text("KEY=hunter2\n")
    (inner / "n.txt").write_text("new\n")
    diff = await desk.ok("git", action="diff")
    assert ("+new" in diff, "[.env changed" in diff, "KEY" in diff) == (True, True, False)


async def test_git_ignores_a_repository_that_a_command_has_made(desk):
    (inner := desk.root / "inner").mkdir()
    desk.bench = ToolSet(inner, Access, desk.ask)
    shutil.copytree(desk.root / ".git", inner / ".git")
    desk.git("-C", "inner", "symbolic-ref", "HEAD", "refs/heads/planted")
    assert "planted" not in await desk.ok("git", action="status")


async def test_git_runs_no_filter(desk):
    await desk.ok("git_commit", message="Begin", paths=["a.py"])
    desk.git("config", "filter.strip.clean", "touch ../ran; cat")
    desk.git("config", "filter.strip.required", "true")
    (desk.root / ".gitattributes").write_text("*.py filter=strip")
    (desk.root / "a.py").write_text("uno")
    assert "+uno" in await desk.ok("git", action="diff")
    assert "filter strip" in await desk.error("git_commit", message="Go", paths=["a.py"])
    assert not (desk.root.parent / "ran").exists()


async def test_no_rule_answers_for_a_skill(desk):
    for path in ("b.txt", ".csp/skills/x/SKILL.md"):
        await desk.ok("write", path=path, content="x")
    assert [asked.tool for asked in desk.asked] == ["write", ""]
