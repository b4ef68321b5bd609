"""Where a new seat's pane goes. A CLI in too small a pane cannot be seen to take a message."""

_SEAT_ROWS = 12  # ten, a border, and one to spare: tmux takes the top border from a pane
_SEAT_COLUMNS = 40
_MOST_SEATS = 4


def has_room(seats: int, with_chat: bool, columns: int, rows: int) -> bool:
    """Whether a window of this size that holds so many seats can take one more."""
    stacked = max((rows + 1) // _SEAT_ROWS, 1)
    if with_chat:  # the chat keeps the left half, and the seats stack on the right
        return seats < min(stacked, _MOST_SEATS)
    fits_a_grid = stacked >= 2 and columns >= 2 * _SEAT_COLUMNS
    return fits_a_grid and seats < _MOST_SEATS


def name(with_chat: bool) -> str:
    """Return tmux's name for the window's layout."""
    return "main-vertical" if with_chat else "tiled"
