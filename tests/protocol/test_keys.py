"""The names of the keys that can be pressed in a seat's terminal."""

import pytest
from pydantic import ValidationError

from csp.protocol.terminals import PressKeys, bytes_of_key


def test_an_arrow_is_sent_in_the_form_that_the_program_has_asked_for():
    assert bytes_of_key("Up") == "\x1b[A"
    assert bytes_of_key("Up", in_application_mode=True) == "\x1bOA"


@pytest.mark.parametrize("name", ["C-c", "ctrl-c", "Ctrl+C"])
def test_a_control_key_has_several_spellings(name):
    assert bytes_of_key(name) == "\x03"


@pytest.mark.parametrize("name", ["F13", "C-1", ""])
def test_an_unknown_key_is_refused_with_the_names_that_there_are(name):
    with pytest.raises(ValidationError, match="write C-x, or one of: enter, tab"):
        PressKeys(seat="bob", keys=[name])
