"""Cut a page from what matches: by the number of items, and by their size."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from csp.protocol.limits import MAX_PAGE_CHARS
from csp.protocol.model import PageRequest

T = TypeVar("T")


def take(
    items: Iterable[T], span: PageRequest, chars_of: Callable[[T], int]
) -> tuple[list[T], bool]:
    """Return a page, oldest first, and whether there is more. `items` are in the span's order."""
    page: list[T] = []
    chars = 0
    has_more = False
    for item in items:
        has_more = len(page) == span.limit or chars >= MAX_PAGE_CHARS
        if has_more:
            break
        page.append(item)
        chars += chars_of(item)
    return page if span.oldest else page[::-1], has_more
