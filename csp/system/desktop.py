"""Reach the desktop at which the user sits: Linux's, a Mac's, or that of Windows around WSL."""

import base64
import html
import json
import os
import shutil
import subprocess
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from pathlib import Path

from csp.storage import files

_WINDOWS_POWERSHELL = "/mnt/c/Windows/System32/WindowsPowerShell/v1.0"
_SNAP_PROGRAMS = Path("/snap/bin")
_PAGE_SECONDS = 90  # a snap's first start is slow
_TIMEOUT_SECONDS = 15

_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)
# Each script finds its words in $words. Windows shows a notice only under a program that it knows.
_READ_WORDS = (
    "$ErrorActionPreference = 'Stop'; $words = [Console]::In.ReadLine() | ConvertFrom-Json"
)
_OPEN_LINK = "Start-Process $words.link"
_SHOW_TOAST = r"""
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$form = $manager::GetTemplateContent('ToastText02')
$lines = $form.GetElementsByTagName('text')
$lines.Item(0).InnerText = $words.title
$lines.Item(1).InnerText = $words.text
$program = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($program).Show([Windows.UI.Notifications.ToastNotification]::new($form))
"""  # noqa: E501

_Command = tuple[list[str], str]  # its words, and its input


def notify(title: str, text: str) -> str | None:
    """Show a notice, or return why none can be shown. The words are never part of a script."""
    problems = []
    for command in _notifiers(title, text):
        if (problem := _run(command)) is None:
            return None
        problems.append(problem)
    return " ".join(problems) or missing_notifier()


def missing_notifier() -> str | None:
    if any(_notifiers("", "")):
        return None
    return "This machine has no notify-send. On Debian or Ubuntu: sudo apt install libnotify-bin"


def has_a_browser() -> bool:
    """Whether there is a desktop. Without one, `webbrowser` would start a text browser here."""
    if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        return True
    is_local = not os.environ.get("SSH_CONNECTION")
    return is_local and (sys.platform == "darwin" or bool(_powershell()))


def open_secret_link(url: str, private_folder: Path) -> bool:
    """Open it without putting it on a command line here, which any user can read."""
    if windows := _powershell():  # there, a command line is its user's alone
        return _run(_in_powershell(windows, _OPEN_LINK, link=url)) is None
    page = _page_for_a_snap() if _has_snaps() else private_folder / "sign-in.html"
    files.write_private(page, f'<meta http-equiv="refresh" content="0; url={html.escape(url)}">')
    return webbrowser.open(page.as_uri())


def has_a_locked_keychain() -> bool:
    """Whether this is a login to a Mac over SSH, in which its keychain has not been unlocked."""
    if sys.platform != "darwin" or not os.environ.get("SSH_CONNECTION"):
        return False
    return _run((["security", "show-keychain-info"], "")) is not None


def _has_snaps() -> bool:
    return _SNAP_PROGRAMS.is_dir() or (Path.home() / "snap").is_dir()


def _page_for_a_snap() -> Path:
    """A snap has its own /tmp, and reads no hidden folder. So the page is briefly in plain view."""
    descriptor, path = tempfile.mkstemp(".html", "csp-sign-in-", Path.home())
    os.close(descriptor)
    later = f'(sleep {_PAGE_SECONDS}; rm -f -- "$0") </dev/null >/dev/null 2>&1 &'
    subprocess.run(["/bin/sh", "-c", later, path], start_new_session=True, check=True)
    return Path(path)


def _notifiers(title: str, text: str) -> Iterator[_Command]:
    if shutil.which("osascript"):
        yield ["osascript", "-e", _APPLESCRIPT, title, text], ""
    if shutil.which("notify-send"):
        yield ["notify-send", "--", title, html.escape(text)], ""  # it reads markup
    if windows := _powershell():
        yield _in_powershell(windows, _SHOW_TOAST, title=title, text=text)


def _powershell() -> str | None:
    """Return the PowerShell of the Windows that this runs in, also if PATH leaves Windows out."""
    name = "powershell.exe"
    return shutil.which(name) or shutil.which(name, path=_WINDOWS_POWERSHELL)


def _in_powershell(program: str, script: str, **words: str) -> _Command:
    """Windows would garble the quotes in a plain script, and any input that is not ASCII."""
    encoded = base64.b64encode(f"{_READ_WORDS}\n{script}".encode("utf-16-le")).decode()
    flags = ["-NoProfile", "-NonInteractive", "-EncodedCommand", encoded]
    return [program, *flags], json.dumps(words) + "\n"


def _run(command: _Command) -> str | None:
    """Return what went wrong, if anything did."""
    words, given = command
    name = os.path.basename(words[0])
    try:
        done = subprocess.run(
            words, input=given.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return f"{name} does not answer."
    except (OSError, ValueError) as error:
        return f"{name} cannot be run ({error})."
    cause = " ".join(done.stderr.decode(errors="replace").split())[:200]
    return f"{name} failed ({cause or done.returncode})." if done.returncode else None
