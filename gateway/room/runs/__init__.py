"""Running a mode in a room: starting it, its turns, its timeouts and its end."""
