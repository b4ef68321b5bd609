"""The one text attribute that matters here: dim, which tells a hint from a draft."""

_COLOUR_ARGUMENTS = {"5": 1, "2": 3}  # after 38, 48 or 58: a palette index, or red, green, blue


def is_dim_after(parameters: str, dim: bool) -> bool:
    codes = iter(parameters.split(";"))
    for code in codes:
        if code in ("38", "48", "58"):
            for _ in range(_COLOUR_ARGUMENTS.get(next(codes, ""), 0)):
                next(codes, "")
        elif code.lstrip("0") in ("", "2", "22"):
            dim = code.lstrip("0") == "2"
    return dim
