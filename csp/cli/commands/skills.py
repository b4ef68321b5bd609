"""`csp skills`: list the skills that all seats are offered, or print one."""

import argparse

from csp.cli.support.output import as_json, print_table, warn, warn_each
from csp.memory.skills import SkillFolders
from csp.protocol.text import one_line, plain

EPILOG = """
A skill is a folder with a SKILL.md, in .csp/skills or .agents/skills of the project, or in
skills/ beside your csp.toml or ~/.agents/skills.

examples:
  csp skills release  # print that one
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="or NAME/FILE (default: list all)")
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
        warn("There are no skills. One is .csp/skills/NAME/SKILL.md.")
