"""Status 2 tells a script that its command line is wrong, whatever the room holds."""

import pytest


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("send --wai hello", "unrecognized arguments: --wai"),
        ("goal bogus", "has no action"),
        ("goal diff", "Name one goal"),
        ("token revoke", "csp token revoke ID"),
        ("keys set", "Name the key"),
    ],
)
def test_a_wrong_command_line_exits_with_2_and_names_the_cause(sandbox, line, cause):
    assert cause in sandbox.csp(*line.split(), status=2).stderr
