"""The escape filter: nothing that can act on a terminal gets through."""

import unicodedata

from csp.protocol.text import one_line, plain, within_bytes


def examples():
    yield "a\x1b[1;31mb\x1b]8;;url\x07c\x1bPq\x1b\\d\x1b(B\r\n\x9b2J\u202e\x85\u2028\t".encode()
    yield b"\x1b\x1b[0m[201~\xed\xa0\x80"


def check(data):
    try:
        text = data.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    filtered = plain(text)
    for character in set(filtered) - {"\n", "\t"}:
        assert unicodedata.category(character) not in ("Cc", "Cs", "Zl", "Zp")
    assert plain(filtered) == filtered
    assert filtered == text or not text.isprintable()
    line = one_line(text, 20)
    assert len(line) <= 20
    assert len(line.splitlines()) <= 1
    assert len(within_bytes(text, 150).encode()) <= 150
