"""Read a JSON file that CSP itself has stored."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from csp.protocol.errors import CspError
from csp.protocol.model import describe
from csp.storage import files

M = TypeVar("M", bound=BaseModel)


def read_stored(path: Path, model: type[M], hint: str) -> M | None:
    """Return None if there is no such file. `hint` ends the error about one that is unreadable."""
    if (text := files.read_if_present(path)) is None:
        return None
    try:
        # pydantic's own parser refuses the escapes of a path that is not UTF-8.
        return model.model_validate(json.loads(text))
    except (ValueError, RecursionError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise CspError(f"{path} is damaged, or from a newer CSP ({cause}). {hint}") from None
