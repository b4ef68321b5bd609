"""A sentence model in ONNX, and the vectors that it makes. It needs the extra `search`."""

import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csp.protocol.errors import CspError
from csp.protocol.text import one_line
from csp.search.index import Index
from csp.search.terms import as_prose

Vector = NDArray[np.float32]

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 128
_STORED = np.dtype("<f2")
_BLOCK_ROWS = 8192


class EmbeddingModel:
    def __init__(self, name: str, threads: int, may_download: bool) -> None:
        """Raises CspError if the model is not available."""
        tokenizer, weights = _files_of(name, may_download)
        self.embed_query = functools.lru_cache(1)(self.embed)  # each source asks for it
        self.version = f"{weights.resolve()} {weights.stat().st_size}"
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # both are slow to import, and of no use without the files
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
            self._truncation = Truncation(_MOST_TOKENS)
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self.embed("a trial")
        except Exception as error:  # neither library has a common base for its errors
            raise CspError(f"The model {name} does not load: {one_line(str(error))}") from None

    def embed(self, text: str) -> Vector:
        """Embed one text. On a CPU a batch is no faster, and its padding changes the result."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        [states] = self._session.run(None, inputs)[0]
        mean: Vector = np.atleast_2d(states).mean(axis=0, dtype=np.float32)
        return mean / np.float32(np.linalg.norm(mean) or 1)


def _files_of(name: str, may_download: bool) -> tuple[Path, Path]:
    folder = Path(os.path.expanduser(name))
    if folder.is_dir() or name.startswith(("/", "~", ".")):
        found = _look(lambda file: folder / file if (folder / file).is_file() else None)
        problem = f"{folder} is not a folder that contains {_TOKENIZER} and model.onnx."
    else:
        try:
            found = _on_the_hub(name, may_download)
        except Exception as error:  # the hub's client passes on those of its HTTP library
            raise CspError(f"The model {name} is not available: {one_line(str(error))}") from None
        problem = f"The model {name} is not downloaded yet. Run `csp index`."
        if may_download:
            problem = f"The model {name} has no {_TOKENIZER}, or no ONNX file."
    if found is None:
        raise CspError(problem)
    return found


def _on_the_hub(name: str, may_download: bool) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    def cached(file: str) -> Path | None:
        return Path(path) if isinstance(path := try_to_load_from_cache(name, file), str) else None

    def downloaded(file: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(hf_hub_download(name, file))
        except errors.RemoteEntryNotFoundError:
            return None

    return _look(cached) or (_look(downloaded) if may_download else None)


def _look(find: Callable[[str], Path | None]) -> tuple[Path, Path] | None:
    tokenizer = find(_TOKENIZER)
    weights = next(filter(None, map(find, _WEIGHTS)), None) if tokenizer else None
    return (tokenizer, weights) if tokenizer and weights else None


class Vectors:
    """An index's vectors in memory, where a product with all of them takes a few milliseconds."""

    def __init__(self, index: Index, model: EmbeddingModel) -> None:
        self._index = index
        self.model = model
        self._chunks = np.empty(0, np.int64)
        self._blocks: list[Vector] = []  # so that a new vector does not copy all the others
        self._loaded = 0

    def missing(self) -> list[int]:
        self._index.use_model(self.model.version)
        return self._index.unembedded()

    def add(self, chunks: Collection[int]) -> None:
        made = {
            chunk: self.model.embed(as_prose(f"{title} {text}")).astype(_STORED).tobytes()
            for chunk, (_, (_, title, text)) in self._index.passages(chunks).items()
        }
        self._index.put_vectors(self.model.version, made)

    def nearest(self, wanted: Vector, limit: int) -> dict[int, float]:
        """Return the cosine of each by its id, the highest first."""
        self._load()
        if not self._blocks:
            return {}
        cosines = np.concatenate([block @ wanted for block in self._blocks])
        while True:
            cosines[self._chunks == 0] = -np.inf
            rows = np.argpartition(-cosines, min(limit, len(cosines) - 1))[:limit]
            found = {int(self._chunks[r]): float(cosines[r]) for r in rows if self._chunks[r]}
            if not (removed := found.keys() - self._index.passages(found)):
                return dict(sorted(found.items(), key=lambda pair: -pair[1]))
            self._chunks[np.isin(self._chunks, list(removed))] = 0

    def _load(self) -> None:
        cursor = self._index.vectors(self.model.version, self._loaded)
        while rows := cursor.fetchmany(_BLOCK_ROWS):
            numbers, chunks, data = zip(*rows, strict=True)
            block = np.frombuffer(b"".join(data), _STORED).reshape(len(rows), -1)
            self._blocks.append(block.astype(np.float32))
            self._chunks = np.append(self._chunks, chunks)
            self._loaded = numbers[-1]
