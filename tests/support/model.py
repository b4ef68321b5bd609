"""The stub model, for an API seat. That is our own code, so it needs no rig."""

import contextlib
import threading

from tests.rig.dialogue import Reply, default
from tests.rig.stub_model import StubModel


@contextlib.contextmanager
def serving(log):
    model = StubModel(default, log)
    threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
    with model:
        yield model
        model.shutdown()


def in_turn(*replies):
    """Return a script that gives these one by one."""
    left = [Reply(reply) if isinstance(reply, str) else reply for reply in replies]
    return lambda _: left.pop(0)


def call(name, **arguments):
    return Reply(tool=(name, arguments))
