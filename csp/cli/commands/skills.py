"""`csp skills`: list the agents' skills, or print one."""

import argparse

from csp.cli.support.output import as_json, print_table, warn, warn_each
from csp.memory.skills import SkillFolders
from csp.protocol.text import one_line, plain

EPILOG = """
A skill is a folder with a SKILL.md. Put a project's skills in .csp/skills or .agents/skills.
Put your own skills in skills/ next to your csp.toml, or in ~/.agents/skills.

examples:
  csp skills release  # print this skill
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a skill, or SKILL/FILE (default: list all)"
    )
    parser.add_argument("--json", action="store_true", help="print the list as JSON")


def run(arguments: argparse.Namespace) -> None:
    folders = SkillFolders()
    found = folders.all()
    is_list = arguments.name == "list" and all(skill.name != "list" for skill in found.skills)
    if arguments.name and not is_list:
        print(plain(folders.load(arguments.name)).rstrip("\n"))
        return
    warn_each(found.problems)
    if arguments.json:
        print(as_json(found.skills))
    elif found.skills:
        rows = ((s.name, one_line(s.description, 80), one_line(s.folder)) for s in found.skills)
        print_table(("NAME", "DESCRIPTION", "FOLDER"), *rows)
    else:
        warn("There are no skills. To add one, create .csp/skills/NAME/SKILL.md.")
