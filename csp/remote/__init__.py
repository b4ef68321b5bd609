"""Seats and humans on other machines.

On the other machine, a room is a folder with a `Membership` in it, and all commands work on it as
usual. `joining` makes that folder from a link. Over SSH, `ssh_pane` keeps the connection from a
pane of the room, and has `hosting` make the folder.
"""
