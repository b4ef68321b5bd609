"""`csp web`: open the room in a browser, or on a phone."""

import argparse
import sys
from urllib.parse import urlsplit

import segno

from csp.cli.support.output import as_json
from csp.client import rpc
from csp.protocol import methods
from csp.protocol.access import CreateLink
from csp.storage.home import RoomHome
from csp.system import desktop

EPILOG = """
Each link signs in one browser, and must be used within ten minutes. The browser stays signed in
for 30 days. `csp token list` shows it, and `csp token revoke` signs it out.

examples:
  csp web  # open the dashboard here
  csp web --print  # show the link and its QR code, for a phone
  csp web --viewer  # a read-only link
"""
_ONLY_HERE = (
    "Only this machine can open it. A phone needs a tunnel or TLS. See docs/guides/remote.md."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--viewer", action="store_true", help="a read-only link (implies --print)")
    add("--print", dest="only_print", action="store_true", help="do not open a browser")
    add("--json", action="store_true", help="print the link as JSON")


def run(arguments: argparse.Namespace) -> None:
    room = RoomHome.find(arguments.room)
    wanted = CreateLink(role="viewer" if arguments.viewer else "owner")
    link = rpc.call(room, methods.CREATE_LINK, wanted)
    if arguments.json or not sys.stdout.isatty():
        print(as_json(link) if arguments.json else link.url)
        return
    # The browser here gets a link of its own, so that the one printed is still good for a phone.
    if not (arguments.only_print or arguments.viewer) and desktop.has_a_browser():
        own_link = rpc.call(room, methods.CREATE_LINK, wanted).url
        if not desktop.open_secret_link(own_link, room.path):
            print("No browser could be started. Open this link in one.")
    segno.make(link.url, error="l", micro=False).terminal(compact=True, border=2)
    print(link.url)
    print(f"This {'read-only ' if arguments.viewer else ''}link works once, for 10 minutes.")
    if urlsplit(link.url).hostname == "127.0.0.1":
        print(_ONLY_HERE)
