"""Read and write a file in the project, which may be a stranger's and so have links to anywhere."""

from pathlib import Path

from csp.protocol.errors import Refused
from csp.storage import files


def is_inside(path: Path, root: Path) -> bool:
    """Whether a path leads into `root`. `.git` counts as outside, since it holds logins."""
    real = path.resolve()
    root = root.resolve()
    return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts


def check_is_inside(path: Path, root: Path) -> Path:
    """Return the real path, or raise Refused if a link leads outside or to another kind of file."""
    if not is_inside(path, root):
        raise Refused(f"{path} leads out of {root}, so it is ignored. Use a copy, not a link.")
    if path.suffix.lower() == ".md" != path.resolve().suffix.lower():  # to `.env`, say
        raise Refused(f"{path} links to a file that is not Markdown. Remove the link.")
    return path.resolve()


def in_any_case(path: Path) -> Path:
    """Return the file that is there under this name in some letter case, else this one."""
    siblings = sorted(path.parent.iterdir()) if path.parent.is_dir() and not path.exists() else []
    return next((other for other in siblings if other.name.lower() == path.name.lower()), path)


def read(path: Path, root: Path) -> str:
    real = check_is_inside(path, root)
    return files.read_settings(real).replace("\0", "") if real.is_file() else ""


def write(path: Path, root: Path, text: str) -> None:
    """Replace it atomically, and keep its line endings."""
    if not root.is_dir():  # writing would make the folder again, in the way of a move or a clone
        raise Refused(f"The project folder {root} is gone, so nothing was written.")
    real = check_is_inside(path, root)
    if real.is_file() and b"\r\n" in real.read_bytes():
        text = text.replace("\n", "\r\n")
    if len(text.encode()) > files.MAX_SETTINGS_BYTES:
        raise Refused(f"{path} is full. The limit is {files.MAX_SETTINGS_BYTES >> 10} KiB.")
    files.write_shared(real, text)
