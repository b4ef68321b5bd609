"""What a CLI runs as its hook: hand the JSON on stdin to the seat's sidecar.

It is run as a file, with `python -I -S`, on every prompt and reply, so it imports next to
nothing. It prints nothing and always exits 0, since a CLI would act on either.
"""

import os
import socket
import sys

SOCKET_VARIABLE = "CSP_HOOK_SOCKET"


def main() -> None:
    payload = sys.stdin.buffer.read()
    path = os.environ.get(SOCKET_VARIABLE)
    if not path:
        return
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(5)
            connection.connect(path)
            connection.sendall(payload)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)  # wait to be heard, so that the CLI's next sign comes second
    except OSError:
        pass


if __name__ == "__main__":
    main()
