"""What the answers to the question of `csp up` mean, and when there is no question."""

import pytest

from csp.cli.commands import run, up
from csp.cli.main import main
from csp.cli.support import agent_choice, agent_choice_answers
from csp.launcher import chosen_agents, rooms, tmux
from csp.protocol.errors import CspError, WrongUsage
from csp.storage import files

NAMES = ["claude", "codex", "gemini", "my-cli"]


@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ("1 3", [1, 3]),
        ("3,1", [3, 1]),
        (" 1.,  #2 ", [1, 2]),
        ("2 - 4", [2, 3, 4]),
        ("Claude Code and Gemini CLI", [1, 3]),
        ("OpenAI Codex, Google Gemini", [2, 3]),
        ("@codex + 2 & my-cli", [2, 4]),
        ("[claude codex]", [1, 2]),
        ("ALL", [1, 2, 3, 4]),
    ],
)
def test_numbers_and_names_are_read_as_people_type_them(answer, numbers):
    assert agent_choice_answers.picked(answer, NAMES) == [NAMES[number - 1] for number in numbers]


@pytest.mark.parametrize(
    "answer", ["0", "5", "12", "1-9", "-1", "²", "9" * 20, ",", "y", "all except codex"]
)
def test_anything_else_is_refused(answer):
    with pytest.raises(WrongUsage):
        agent_choice_answers.picked(answer, NAMES)


class Opened(Exception):
    """Stands in for the start of a room, and has the names of its seats."""


@pytest.fixture
def seats_of(tmp_path, monkeypatch):
    """A function that runs `csp up` at a terminal, with these programs and these answers."""

    def open_room(room, seats, *_, **__):
        raise Opened([seat.name for seat in seats])

    def seats_of(programs, *flags, answers=()):
        for name in programs.split():
            files.write_private(tmp_path / "bin" / name, "", 0o700)
        remaining = list(answers)
        monkeypatch.setattr("builtins.input", lambda question: remaining.pop(0))
        with pytest.raises(Opened) as opened:
            main(["up", *flags])
        assert not remaining
        return " ".join(opened.value.args[0])

    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(up, "is_attended", lambda: True)
    monkeypatch.setattr(tmux, "version", lambda: "tmux 3.3")
    monkeypatch.setattr(tmux.Session, "find", lambda room: None)
    monkeypatch.setattr(rooms, "open_room", open_room)
    return seats_of


def test_two_agents_start_without_a_question_and_acp_agents_do_not_count(seats_of):
    assert seats_of("claude codex goose") == "claude codex"
    assert not chosen_agents.path().exists()


def test_detach_and_named_seats_never_ask(seats_of):
    assert seats_of("aider claude codex", "--detach") == "aider claude codex"
    assert seats_of("", "aider") == "aider"
    assert not chosen_agents.path().exists()


def test_enter_takes_the_first_two_and_only_choose_asks_again(seats_of):
    assert seats_of("aider claude gemini goose", answers=[""]) == "claude gemini"
    assert seats_of("codex") == "claude gemini"
    assert seats_of("", "--choose", answers=["goose 4"]) == "goose aider"
    assert seats_of("", "--choose", answers=[""]) == "goose aider"
    assert seats_of("", "--detach") == "goose aider"


def test_yes_accepts_the_agents_in_brackets(seats_of):
    assert seats_of("aider claude gemini", answers=["Yes"]) == "claude gemini"


def test_the_list_marks_an_agent_without_permission_prompts(seats_of, tmp_path, capsys):
    files.write_private(tmp_path / "bin/pi", "#!/bin/sh\n# pi-coding-agent\n", 0o700)
    assert seats_of("claude copilot", answers=["GitHub Copilot CLI"]) == "copilot"
    (marked,) = (row for row in capsys.readouterr().out.splitlines() if "no permission" in row)
    assert marked.split()[1] == "pi"


def test_it_asks_again_when_every_chosen_agent_is_gone(seats_of):
    chosen_agents.write(["opencode"])
    assert seats_of("aider claude codex", answers=["3"]) == "aider"


def test_a_newer_file_is_refused_and_choose_replaces_it(seats_of):
    files.write_private(chosen_agents.path(), '{"format":"csp-agents","version":2,"agents":[]}')
    with pytest.raises(CspError, match=r"from a newer CSP.*--choose"):
        agent_choice.remembered()
    assert seats_of("claude", "--choose", answers=[""]) == "claude"
    assert chosen_agents.read() == ["claude"]


def test_a_run_and_a_goal_use_the_choice_except_with_json(seats_of, monkeypatch):
    def seats(call, *arguments):
        with pytest.raises(Opened) as opened:
            call(*arguments)
        return len(opened.value.args[0])

    seats_of("aider claude codex", answers=["1 2"])
    monkeypatch.setattr(run, "is_attended", lambda: True)
    monkeypatch.setattr(run, "_is_input_coming", lambda: False)
    monkeypatch.setattr(rooms, "clean_up_on_signals", lambda: None)
    monkeypatch.setattr(rooms, "temporary", rooms.open_room)
    assert seats(main, ["run", "consensus", "Which?"]) == 2
    assert seats(main, ["run", "consensus", "Which?", "--json"]) == 3
    assert seats(up.in_the_background, None, [], True) == 2
    assert seats(up.in_the_background, None, [], False) == 3
