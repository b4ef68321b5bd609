import pytest

from csp.checkpoints import checkpoint, comparison, undo
from csp.checkpoints.store import Store
from csp.git.runner import Git
from tests.support.goal_fixtures import no_settings_for_git

__all__ = ["no_settings_for_git"]


class Project:
    def __init__(self, folder):
        self.root = folder.resolve() / "repo"
        self.root.mkdir(parents=True)
        self.git = Git(str(self.root))
        self.git("init", "--quiet")
        self.store = Store(folder / "store")
        self._cache = folder / "cache"

    def write(self, files):
        """A file whose content is None is deleted."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("-c", "user.name=A", "-c", "user.email=a@b", "commit", "--allow-empty", "-qm", "A")

    def contents(self):
        paths = (path for path in self.root.rglob("*") if ".git" not in path.parts)
        return {str(p.relative_to(self.root)): p.read_bytes() for p in paths if p.is_file()}

    def turn(self, work):
        """Return the changes of a function, or of writing some files."""
        before = checkpoint.take(self.store, self.root, self._cache)
        if callable(work):
            work()
        else:
            self.write(work)
        after = checkpoint.take_final(self.store, self.root, self._cache)
        return comparison.changes_between(self.store, before, after)

    def counts(self, changes):
        return self.store.line_counts(self.store.tree_of(changes), changes)

    def undo(self, changes):
        """Return the undo's own changes."""
        edits = undo.plan(self.store, self.root, self.store.changes_in(self.store.keep(changes)))
        undo.apply(self.store, self.root, edits)
        return edits


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
