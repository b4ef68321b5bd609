"""A changed file is the agent's own only if one of its commands can mean that file."""

import pytest

from csp.gateway.services.changes.authorship import Authorship


@pytest.mark.parametrize(
    ("command", "is_shared"),
    [
        ("sed -i s/a/b/ src/app.py", False),
        ("cd src && echo >app.py", False),
        ("touch ../src/app.py", False),
        ("touch '/home/me/shop/src/app.py'", False),
        ("touch tests/app.py", True),
        ("touch /tmp/app.py", True),
        ("touch my-app.py app.pyc app.py.bak", True),
    ],
)
def test_a_command_names_a_file(command, is_shared):
    authorship = Authorship(has_all_calls=True, commands=[command])
    assert bool(authorship.others_who_may_have_changed("src/app.py")) is is_shared
