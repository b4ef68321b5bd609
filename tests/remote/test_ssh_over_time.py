"""An SSH seat on machines that clean /tmp, and that change their names."""

import socket

from csp.remote import ssh_pane
from csp.storage import locations
from csp.storage.home import RoomHome
from tests.remote.test_ssh import add, programs, room  # noqa: F401
from tests.support.cleaner import delete_plain_files


def test_a_seat_is_found_again_and_ended_after_tmp_was_cleaned(room, far, guest, tui):  # noqa: F811
    far.serve_ssh(room)
    add(room, guest, tui("ann"))
    room.await_idle()
    before = programs(guest)
    (stay,) = guest.root.glob("csp/hosted/*")
    delete_plain_files(
        (locations.sockets_folder() / stay.name), guest.root / "tmp", room.root / "tmp"
    )

    far.cut()
    room.await_state("ann", "offline")
    far.mend()
    assert room.ask("say:still here", to="ann") == {"ann": "still here"}
    assert programs(guest) == before
    room.csp("remove", "ann")
    room.until(lambda: not guest.processes(), "all to end on the other machine")
    assert (stay.exists(), (locations.sockets_folder() / stay.name).exists()) == (False, False)


def test_a_seat_has_one_name_there_whatever_this_machine_is_called(monkeypatch, tmp_path):
    def name_on(host):
        monkeypatch.setattr(socket, "gethostname", lambda: host)
        return ssh_pane._name_there(RoomHome("shop"), "ann")

    assert name_on("laptop.local") == name_on("dhcp-17.example.net")
    first = name_on("laptop.local")
    (tmp_path / "csp" / "machine-name").unlink()  # as on another machine with the same paths
    assert name_on("desk.local") != first
