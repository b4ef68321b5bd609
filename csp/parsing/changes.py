"""A set of changes to review: the diff of each file, and the files that it leaves out."""

from dataclasses import dataclass

from csp.parsing import diffs
from csp.parsing.diffs import FileDiff
from csp.protocol.model import Model


@dataclass(frozen=True)
class ChangeQuery:
    """Which changes to read."""

    commits: str  # a range. Without one: what the checkout and the seats' worktrees have changed
    is_a_guess: bool  # if `commits` turns out to be no range, do without
    max_chars: int


@dataclass(frozen=True)
class LeftOut:
    path: str
    why: str
    is_a_gap: bool = False  # it could have been reviewed, so the review is not complete


class Source(Model):
    """The changes of one folder or range, or the text that was piped in."""

    name: str  # such as "claude's worktree"
    folder: str = ""  # in which its files can be read
    files: list[FileDiff]
    left_out: list[LeftOut] = []

    @classmethod
    def of_patch(cls, name: str, patch: str, folder: str = "") -> "Source":
        source = cls(name=name, folder=folder, files=[], left_out=[])
        for file in diffs.files_in(patch):
            if file.is_binary:
                source.left_out.append(LeftOut(path=file.path, why="git treats it as binary"))
                continue
            if file.is_submodule:
                why = "it is a submodule, whose own files are not in the diff"
                source.left_out.append(LeftOut(path=file.path, why=why))
            source.files.append(file)
        return source

    @classmethod
    def of_given_text(cls, text: str) -> "Source":
        """Unlike the output of our own git, it may be no diff, or only the headers of one."""
        source = cls.of_patch("the text that was given", text)
        why = "the text names it, but has none of its changed lines"
        source.left_out.extend(
            LeftOut(path=file.path, why=why, is_a_gap=True)
            for file in source.files
            if file.lacks_its_lines
        )
        source.files[:] = [file for file in source.files if not file.lacks_its_lines]
        return source

    @property
    def is_plain_text(self) -> bool:
        return bool(self.files) and not (self.left_out or any(file.path for file in self.files))

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.left_out)

    def __str__(self) -> str:
        return f"{self.name} ({self.folder})" if self.folder else self.name


class Snapshot(Model):
    """The changes at one moment, as the journal keeps them."""

    sources: list[Source]
