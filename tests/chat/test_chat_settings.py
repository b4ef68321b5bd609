"""`[chat]`: what it accepts, its mistakes, and what the input and the styles make of it."""

import asyncio
import os
import re
import tomllib
import tty
from unittest import mock

import pytest
from rich.color import Color
from rich.console import Console
from rich.text import Text

from csp.chat import styles
from csp.chat.alt_keys import AltKeyDriver
from csp.chat.commands import keys_in_force
from csp.chat.input_history import InputHistory
from csp.chat.themed_app import ThemedApp
from csp.chat.timeline_render import output_block
from csp.config import csp_toml
from csp.config.chat_colours import for_tmux
from csp.launcher import borders
from csp.protocol.errors import CspError
from csp.slash.command import table
from tests.support.sandbox import PATIENCE

ESC = "\x1b"
F12 = "\x1b[24~"


def load(text):
    csp_toml.user_file().parent.mkdir(exist_ok=True)
    csp_toml.user_file().write_text(text)
    return csp_toml.load().chat


def settings_of(text):
    return csp_toml.ChatSettings.model_validate(tomllib.loads(text))


def test_keys_and_colours_may_be_written_in_any_usual_way():
    chat = load(
        '[Chat]\nTheme = "Terminal"\n'
        '[chat.keys]\nSend = ["Ctrl-S", "M-Return"]\nscroll_up = "Shift + Ctrl + Page Up"\n'
        'undo = "None"\n[CHAT.Colors]\nerror = "Bright Red"\nyou = 33\nseats.Ann = "#FA0"\n'
    )
    assert (chat.keys.send, chat.keys.undo) == (["ctrl+s", "alt+enter"], [])
    assert (chat.roles.error, chat.roles.you, chat.roles.code) == (
        "bright_red",
        "color(33)",
        "cyan",
    )
    assert styles.Palette(chat)("ann") == "#ffaa00"
    listed = keys_in_force(chat)
    assert (listed["Ctrl-S, Alt-Enter"], listed["Ctrl-Shift-PgUp"]) == ("send", "scroll up a page")
    assert not {"Enter", "Ctrl-Z", "\\ then Enter"} & listed.keys()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('keys.sned = "f2"', "chat.keys.sned: unknown key. Did you mean send?"),
        ('keys.send = "entr"', "Did you mean enter?"),
        ('keys.send = "cmd+s"', "Write ctrl, alt or shift before the +"),
        ('keys.clear = "x"', "needed for typing"),
        ('keys.clear = "ctrl+i"', "a terminal sends ctrl+i as tab"),
        ("keys.clear = 3", "write a key in quotes"),
        ("keys.send = []", "send needs a key"),
        ('keys.send = "ctrl+enter"', "Give send a second key"),
        ('keys.send = "ctrl+j"', "both send and newline. Give newline another key"),
        ('keys.clear = "tab"', "both complete and clear. Give complete another key"),
        ('vi = true\nkeys = {clear = "esc", interrupt = []}', "Give clear another key"),
        (
            'colours.error = "gren"',
            "chat.colours.error: 'gren' is not a colour. Did you mean green?",
        ),
        ("colours.seats.ann = 256", "chat.colours.seats.ann: 256 is not a colour"),
        ('theme = "dark"', "'midtones' or 'terminal'"),
    ],
)
def test_a_mistake_is_named_with_its_fix(line, cause):
    with pytest.raises(CspError, match=re.escape(cause)):
        load(f"[chat]\n{line}\n")


def test_a_projects_keys_go_on_top_of_the_users_and_may_conflict_with_them():
    def with_project(text):
        csp_toml.project_file().write_text(text)
        csp_toml.trust(csp_toml.project_file())
        return load('[chat]\nvi = true\nkeys.clear = "f2"')

    chat = with_project('[chat.keys]\nundo = "f3"')
    assert (chat.vi, chat.keys.clear, chat.keys.undo) == (True, ["f2"], ["f3"])
    with pytest.raises(CspError, match=r"on top of .*f2 is the key of both"):
        with_project('[chat.keys]\nundo = "f2"')


def test_the_key_of_the_file_tree_gives_way_to_the_users_own_choice():
    keys = load('[chat.keys]\nclear = "ctrl+t"').keys
    assert (keys.actions["ctrl+t"], keys.files) == ("clear", [])
    with pytest.raises(CspError, match="both clear and files"):
        load('[chat.keys]\nclear = "ctrl+t"\nfiles = "ctrl+t"')


def test_the_default_colours_stand_out_from_white_and_from_black():
    theme = csp_toml.ChatSettings().base
    roles = [colour for _, colour in theme.roles if colour]
    for colour in {*roles, *theme.seats, *theme.syntax.values()}:
        linear = [((c / 255 + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).get_truecolor()]
        light = 0.05 + sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))
        assert min(1.05 / light, light / 0.05) >= 3.5, colour  # WCAG's ratio of contrast


def test_a_colour_that_one_seat_was_given_is_not_dealt_to_another():
    palette = styles.Palette(settings_of('theme = "terminal"\ncolours.seats.bob = "magenta"'))
    assert [palette(seat) for seat in ("ann", "bob", "ann")] == ["cyan", "magenta", "cyan"]


def test_borders_follow_the_colours_and_no_color(monkeypatch):
    roles = settings_of('colours.error = "bright_red"').roles
    colours = for_tmux(roles.warning), for_tmux(roles.error)
    monkeypatch.setenv("NO_COLOR", "")
    coloured = borders.styles_of_states(*colours)
    assert (coloured["offline"], coloured["unknown"]) == ("fg=brightred", "fg=colour166")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "fg=" not in str(borders.styles_of_states(*colours))


def test_a_table_loses_no_word_in_a_narrow_pane():
    rows = [("/budget [--cost DOLLARS]", "stop spending there")]
    console = Console(width=20, theme=styles.rich_theme(csp_toml.ChatSettings()))
    lines = console.render_lines(output_block(table(rows)[0]))
    drawn = " ".join("".join(segment.text for segment in line) for line in lines)
    assert drawn.split() == " ".join(rows[0]).split()


class Input(ThemedApp):
    def __init__(self, settings, folder):
        super().__init__(settings_of(settings), InputHistory(folder / "input.json"), lambda _: [])
        self.heard = []
        self._has_read = asyncio.Event()

    def compose(self):
        yield from (self._input, self._hint)

    def on_composer_submitted(self, event):
        self._input_history.remember(event.line, [])
        self.heard.append(event.line)

    def on_composer_asked(self, event):
        self.heard.append(f"<{event.action}>")

    async def take(self, pilot, *bursts):
        """Each burst is the bytes that a terminal would send at once."""
        keyboard, terminal = os.openpty()
        tty.setraw(terminal)
        with (
            os.fdopen(terminal) as stdin,
            mock.patch("sys.__stdin__", stdin),
            mock.patch("signal.signal"),
        ):
            driver = AltKeyDriver(self)
            reading = asyncio.create_task(asyncio.to_thread(driver.run_input_thread))
            try:
                for burst in bursts:
                    self._has_read.clear()
                    # A lone Esc is passed on once nothing has followed it.
                    os.write(keyboard, (burst if burst == ESC else burst + F12).encode())
                    await asyncio.wait_for(self._has_read.wait(), PATIENCE)
                    await pilot.pause()
            finally:
                driver.exit_event.set()
                await reading
                os.close(keyboard)

    async def on_event(self, event):
        key = getattr(event, "key", None)
        if key in ("f12", "escape") and not event.is_forwarded:
            self._has_read.set()
        if key != "f12":  # it only marks the end of a burst
            await super().on_event(event)


async def test_an_action_has_its_new_keys_and_loses_its_old(tmp_path):
    keys = 'send = "alt+enter", newline = "enter", clear = "ctrl+space", undo = "f2"'
    app = Input(f'keys = {{{keys}, history_back = "ctrl+p", scroll_up = "alt+b"}}', tmp_path)
    async with app.run_test() as pilot:
        await app.take(pilot, "a\rb\x03\x1b\r", "\x10\x00\x1a", "\x00\x1bOQ!\x1b\r\x1bb")
    assert app.heard == ["a\nb", "<clear>", "a\nb!", "<scroll_up>"]


async def test_vi_takes_an_escape_that_arrives_with_the_next_key(tmp_path):
    app = Input("vi = true", tmp_path)
    async with app.run_test() as pilot:
        await app.take(pilot, "one two\x1bbD0P\r", "x\x1b$2d")
        assert app._composer.mode == "NORMAL 2d"
        await app.take(pilot, "\x1b", "\x1b", "r\x1b[DkA!\x1b\r")
        assert app._composer.mode == "INSERT"
        await app.take(pilot, "a\\b\x1b\r")  # the cursor is behind a backslash
    assert app.heard == ["twoone ", "<interrupt>", "twoone !", "a\\b"]


@pytest.mark.parametrize(("no_color", "expected"), [("", "#123456"), ("1", "default")])
async def test_a_hint_has_its_roles_colour_unless_no_color(
    tmp_path, monkeypatch, no_color, expected
):
    monkeypatch.setenv("NO_COLOR", no_color)
    app = Input('colours.error = "#123456"', tmp_path)
    async with app.run_test() as pilot:
        app._hint.update(Text("wrong", "error"))
        await pilot.pause()
        (line,) = app._hint.render_lines(app._hint.size.region)
    style = next(segment.style for segment in line if "wrong" in segment.text)
    assert (style.color.name, style.bgcolor.name) == (expected, "default")
