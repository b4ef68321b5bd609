"""Take the README's picture: real CLIs in a real room, with the rig's scripted model.

`python -m tools.docs.picture` runs it, after `bin/test --all` has installed the CLIs.
"""

import contextlib
import html
import re

import pyte

from tests.docs.manual import ROOT
from tests.rig import home
from tests.rig.dialogue import Reply
from tests.rig.netns import isolate
from tests.rig.rig import Rig
from tests.support.browser import open_chromium

ROWS, COLUMNS = 42, 150
PICTURE = ROOT / "docs" / "room.png"
QUESTION = "Checkout is slow. Where would you put a cache?"
REQUEST = "@claude do it your way, and have codex review it"
LINES = {  # by CLI and a word of its prompt, the first that fits
    ("claude", "Checkout is slow"): Reply(
        "In front of `price_for`. It asks the database once for each item, and prices change daily."
    ),
    ("codex", "Checkout is slow"): Reply("The same place, but key it by currency as well."),
    ("claude", "do it your way"): Reply(
        "Cached for a minute, by item and currency.\n\n@codex please review `prices.py`"
    ),
    ("codex", "please review"): Reply("One gap: `set_price` does not clear the entry."),
    ("claude", "One gap"): Reply("Fixed. Now the tests.", shell="pytest tests/test_prices.py"),
}
_PAPER, _INK = "#16181d", "#d8dee9"
_NAMED = {
    **{"black": "#3b4252", "red": "#f07178", "green": "#a3d97a", "brown": "#ebcb8b"},
    **{"blue": "#82aaff", "magenta": "#c792ea", "cyan": "#7fdbca", "white": "#e5e9f0"},
}
_STYLE = f"""
body {{ margin: 0 }}
main {{ width: max-content; padding: 12px; background: {_PAPER}; font: 15px "DejaVu Sans Mono" }}
div {{ display: flex; height: 18px; line-height: 18px }}
span {{ width: 9px; white-space: pre }}
"""


def play(rig):
    """Return the screen of a terminal that is attached to the room."""

    def script(turn):
        fitting = (
            line for (cli, word), line in LINES.items() if cli == turn.cli and word in turn.newest
        )
        return next(fitting, Reply("Ready."))

    rig.script, rig.keeps_the_chat = script, True
    rig.env |= {"COLORTERM": "truecolor"}
    rig.work = rig.work.rename(rig.home / "shop")
    home.furnish(rig.home, rig.work, rig.model.url)
    rig.up("claude", "codex", size=(COLUMNS, ROWS))
    rig.tmux("set-option", "-g", "status", "off")  # it would show this machine's name
    terminal, chat = rig.terminal("csp", "up", size=(ROWS, COLUMNS)), rig.pane("chat")
    chat.see("codex idle")
    chat.enter(QUESTION)
    chat.see("by currency as well")
    chat.see("change daily")
    chat.enter(REQUEST)
    chat.see("/approve")
    screen = pyte.Screen(COLUMNS, ROWS)

    def is_drawn():
        screen.reset()
        # pyte would take the private forms of SGR for the ordinary ones.
        pyte.ByteStream(screen).feed(re.sub(rb"\x1b\[[>?][0-9;]*[mnq]", b"", terminal.output))
        return all(
            word in "".join(screen.display) for word in ("/approve", "Do you want", "asking")
        )

    rig.until(is_drawn, "the terminal to show it")
    return screen


def as_html(screen):
    rows = ("".join(_cell(screen.buffer[y][x]) for x in range(COLUMNS)) for y in range(ROWS))
    return f"<style>{_STYLE}</style><main>{''.join(f'<div>{row}</div>' for row in rows)}</main>"


def _cell(cell):
    ink, paper = _colour(cell.fg, _INK), _colour(cell.bg, _PAPER)
    ink, paper = (paper, ink) if cell.reverse else (ink, paper)
    style = f"color:{ink};background:{paper};font-weight:{700 if cell.bold else 400}"
    glyph = cell.data.replace("⎿", "└")  # which the font lacks
    return f'<span style="{style}">{html.escape(glyph)}</span>'


def _colour(name, default):
    return default if name == "default" else _NAMED.get(name.removeprefix("bright"), f"#{name}")


if __name__ == "__main__":
    isolate()
    with contextlib.closing(Rig()) as rig:
        drawn = as_html(play(rig))
    with open_chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.set_content(drawn)
        page.locator("main").screenshot(path=PICTURE)
