"""`[chat.colours]`, and the themes that they change. Colours are spelled as rich reads them."""

import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field

from csp.protocol.model import AnyCase, Input
from csp.protocol.names import did_you_mean

_PLAIN = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_NAMES = (*_PLAIN, *(f"bright_{name}" for name in _PLAIN))


def _as_colour(written: object) -> str:
    word = re.sub(r"[\s_-]+", "_", str(written).strip().lower())
    word = re.sub(r"\Abright_?", "bright_", word)
    word = "bright_black" if word in ("grey", "gray") else word
    if word in (*_NAMES, "default", "") or re.fullmatch("#[0-9a-f]{6}", word):
        return word
    if re.fullmatch("#[0-9a-f]{3}", word):
        return "#" + "".join(digit * 2 for digit in word[1:])
    number = re.fullmatch(r"(?:colou?r\(?)?([0-9]{1,3})\)?", word)
    if number and int(number[1]) < 256:
        return f"color({int(number[1])})"
    raise ValueError(
        f"{written!r} is not a colour.{did_you_mean(word, _NAMES)} Write {', '.join(_PLAIN)}, "
        'a name such as bright_red, default, a number up to 255, or "#rrggbb"'
    )


def for_tmux(colour: str) -> str:
    return re.sub(r"color\((\d+)\)", r"colour\1", colour).replace("_", "")


Colour = Annotated[str, BeforeValidator(_as_colour, json_schema_input_type=str | int)]
ThemeName = Annotated[Literal["midtones", "terminal"], AnyCase]


class ChatColours(Input):
    """A colour that you leave empty comes from the theme."""

    error: Colour = Field(default="", description="Errors, failed deliveries and offline seats.")
    warning: Colour = Field(default="", description="Warnings, and requests for your approval.")
    notice: Colour = Field(default="", description="Hints, times and notices. The default is dim.")
    you: Colour = Field(default="", description="Your name, and the mark before the input.")
    code: Colour = Field(default="", description="Inline code, links and tool calls.")
    added: Colour = Field(default="", description="The lines that a diff adds.")
    removed: Colour = Field(default="", description="The lines that a diff removes.")
    seats: dict[str, Colour] = Field(default={}, description="The colour of a seat, by its name.")

    def over(self, theme: Self) -> Self:
        return theme.model_copy(update={role: colour for role, colour in self if colour})


class Theme(NamedTuple):
    roles: ChatColours
    seats: tuple[str, ...]
    syntax: dict[str, str]  # by Pygments' kind of token


def theme_named(name: ThemeName) -> Theme:
    if name == "terminal":
        red, green, yellow, blue, magenta, cyan = _PLAIN[1:7]
        spare = ("bright_red", "bright_cyan", "bright_magenta")
    else:  # of the fixed 256, those that stand out from white and from black alike
        red, green, yellow, blue, magenta, cyan = (
            f"color({number})" for number in (196, 28, 166, 32, 164, 30)
        )
        spare = ("color(100)", "color(168)", "color(98)")
    return Theme(
        ChatColours(error=red, warning=yellow, you=green, code=cyan, added=green, removed=red),
        seats=(magenta, cyan, blue, *spare, yellow),
        syntax={"Keyword": blue, "Name": green, "String": yellow, "Number": magenta},
    )
