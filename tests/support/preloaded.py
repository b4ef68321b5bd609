"""What the fork server of `forked_command` loads once, so that no command has to load it again."""

import gc
import importlib

from csp.cli import command_table
from csp.protocol.model import Model


def build_validators(base):
    for model in base.__subclasses__():
        model.model_rebuild(raise_errors=False)
        build_validators(model)


gc.disable()
importlib.import_module("csp.cli.main")
for command in command_table.SUMMARIES.keys() - {"chat"}:  # Textual reads variables as it loads
    importlib.import_module(f"csp.cli.commands.{command}")
build_validators(Model)
gc.freeze()
