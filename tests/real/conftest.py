import contextlib

import pytest

from tests.rig.rig import Rig


@pytest.fixture
def rig():
    with contextlib.closing(Rig()) as rig:
        yield rig
