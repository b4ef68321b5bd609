"""One SQLite file of documents, their chunks, and the chunks' words and vectors.

Several processes may use it at once, and anyone may delete it at any time.
"""

import contextlib
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from csp.search.chunks import Chunk
from csp.search.terms import Query, searchable
from csp.storage import files

_VERSION = 1  # raise it when the tables, the chunks or their words change
_TABLES = f"""
CREATE TABLE documents (name TEXT PRIMARY KEY, stamp INTEGER);
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document TEXT REFERENCES documents ON DELETE CASCADE,
    line INTEGER, title TEXT, text TEXT
);
CREATE INDEX chunks_by_document ON chunks (document);
CREATE TABLE model (name TEXT);
CREATE TABLE unembedded (chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE);
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chunk INTEGER UNIQUE REFERENCES chunks ON DELETE CASCADE,
    data BLOB
);
CREATE VIRTUAL TABLE words USING fts5 (
    title, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TRIGGER added AFTER INSERT ON chunks BEGIN
    INSERT INTO unembedded VALUES (new.id);
    INSERT INTO words (rowid, title, text)
    VALUES (new.id, searchable(new.title), searchable(new.text));
END;
CREATE TRIGGER removed AFTER DELETE ON chunks BEGIN
    INSERT INTO words (words, rowid, title, text)
    VALUES ('delete', old.id, searchable(old.title), searchable(old.text));
END;
PRAGMA user_version = {_VERSION};
"""
_TITLE_WEIGHT = 3.0
_BUSY_SECONDS = 20.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class IndexedDocument(NamedTuple):
    name: str
    stamp: int  # differs whenever its text may
    chunks: list[Chunk]


class Passage(NamedTuple):
    document: str
    chunk: Chunk


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the index is damaged, so that building it again would help."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


def delete(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


def copy_if_missing(source: Path, target: Path) -> None:
    """Begin an index as a copy of another. If that cannot be read, it begins empty."""
    with files.lock(target.with_suffix(".lock")):
        if target.exists() or not source.exists():
            return
        try:
            with contextlib.closing(_open(source)) as old, contextlib.closing(_open(target)) as new:
                old.backup(new)
        except sqlite3.Error:
            delete(target)


class Index:
    def __init__(self, path: Path | None) -> None:
        """Without a path it lasts as long as this object."""
        self._path = path
        with files.lock(path.with_suffix(".lock")) if path else contextlib.nullcontext():
            self._db = _open(path)
            self._inode = self._inode_now()

    @property
    def is_gone(self) -> bool:
        return self._inode != self._inode_now()

    def close(self) -> None:
        self._db.close()

    def stamps(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT name, stamp FROM documents"))

    def newest(self) -> tuple[str, int] | None:
        last = "SELECT name, stamp FROM documents ORDER BY rowid DESC LIMIT 1"
        return next(self._db.execute(last), None)

    def size(self) -> tuple[int, int]:
        """Return how many documents have chunks, and how many chunks there are."""
        sql = "SELECT count(DISTINCT document), count(*) FROM chunks"
        documents, chunks = next(self._db.execute(sql))
        return documents, chunks

    def put(self, documents: Iterable[IndexedDocument]) -> int:
        """Return how many had changed. A chunk that has only moved keeps its words and vector."""
        with self._writing():
            return sum(map(self._put, documents))

    def remove(self, names: Collection[str]) -> None:
        if names:
            with self._writing():
                self._db.executemany("DELETE FROM documents WHERE name = ?", zip(names))

    def matching(self, query: Query, limit: int) -> list[int]:
        """Return the ids of the chunks that have its words, the best first."""
        if not query.phrases:  # FTS5 knows no punctuation
            sql = "SELECT id FROM chunks WHERE instr(text, ?) LIMIT ?"
            wanted = query.text
        else:
            order = f"bm25(words, {_TITLE_WEIGHT}), rowid DESC"
            sql = f"SELECT rowid FROM words WHERE words MATCH ? ORDER BY {order} LIMIT ?"
            wanted = " OR ".join(query.phrases)
        return [chunk for (chunk,) in self._db.execute(sql, (wanted, limit))]

    def passages(self, ids: Collection[int]) -> dict[int, Passage]:
        """Return these chunks by id, except any that another process has removed."""
        marks = ", ".join("?" * len(ids))
        sql = f"SELECT id, document, line, title, text FROM chunks WHERE id IN ({marks})"
        return {row[0]: Passage(row[1], Chunk(*row[2:])) for row in self._db.execute(sql, [*ids])}

    def use_model(self, name: str) -> None:
        """Drop the vectors of any other model, since they cannot be compared with this one's."""
        if self._model() != name:
            with self._writing():
                self._db.execute("INSERT INTO unembedded SELECT chunk FROM vectors")
                self._db.execute("DELETE FROM vectors")
                self._db.execute("REPLACE INTO model (rowid, name) VALUES (1, ?)", (name,))

    def unembedded(self) -> list[int]:
        """Return the ids of the chunks that have no vector, the newest first."""
        return [row[0] for row in self._db.execute("SELECT chunk FROM unembedded ORDER BY 1 DESC")]

    def put_vectors(self, model: str, vectors: dict[int, bytes]) -> None:
        with self._writing():
            for chunk, data in vectors.items() if self._model() == model else ():
                if self._db.execute("DELETE FROM unembedded WHERE chunk = ?", (chunk,)).rowcount:
                    self._db.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", (chunk, data))

    def vectors(self, model: str, after: int) -> sqlite3.Cursor:
        """Return rows of a rising number, a chunk's id and its vector."""
        sql = "SELECT * FROM vectors WHERE id > ? AND ? = (SELECT name FROM model) ORDER BY id"
        return self._db.execute(sql, (after, model))

    def _put(self, document: IndexedDocument) -> bool:
        name = document.name
        run = self._db.execute
        run(
            "INSERT INTO documents VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET stamp = excluded.stamp",
            (name, document.stamp),
        )
        old: dict[tuple[str, str], list[tuple[int, int]]] = {}
        rows = run("SELECT id, line, title, text FROM chunks WHERE document = ?", (name,))
        for chunk, line, title, text in rows:
            old.setdefault((title, text), []).append((chunk, line))
        before = self._db.total_changes
        for line, title, text in document.chunks:
            if not (same := old.get((title, text))):
                run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", (name, line, title, text))
            elif (kept := same.pop(0))[1] != line:
                run("UPDATE chunks SET line = ? WHERE id = ?", (line, kept[0]))
        gone = [(chunk,) for same in old.values() for chunk, _ in same]
        self._db.executemany("DELETE FROM chunks WHERE id = ?", gone)
        return self._db.total_changes != before

    def _model(self) -> str:
        return str(next(self._db.execute("SELECT name FROM model"), [""])[0])

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _inode_now(self) -> int | None:
        with contextlib.suppress(FileNotFoundError):
            return self._path.stat().st_ino if self._path else None
        return None


def _open(path: Path | None) -> sqlite3.Connection:
    if path and path.exists():
        db = _connect(path)
        if next(db.execute("PRAGMA user_version")) == (_VERSION,):
            return db
        db.close()
    if path:
        delete(path)
        os.close(os.open(path, os.O_CREAT, 0o600))
    (db := _connect(path)).executescript(_TABLES)
    return db


def _connect(path: Path | None) -> sqlite3.Connection:
    db = sqlite3.connect(path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None)
    db.create_function("searchable", 1, searchable, deterministic=True)
    try:
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
            "PRAGMA trusted_schema = ON; PRAGMA cache_size = -32000"
        )
    except sqlite3.Error:
        db.close()
        raise
    return db
