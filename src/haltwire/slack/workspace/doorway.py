"""A script: `doorway.py FD PORT COMMAND...`, run inside a network that has only a loopback.

It listens on the port, hands the listening socket out through FD, and becomes the command. The
proxy can then accept connections from a network that has no route to anywhere.
"""

import os
import socket
import sys

if __name__ == "__main__":
    channel_fd, port, *command = sys.argv[1:]
    with (
        socket.socket(fileno=int(channel_fd)) as channel,
        socket.create_server(("127.0.0.1", int(port))) as listener,
    ):
        socket.send_fds(channel, [b"."], [listener.fileno()])
    os.execv(command[0], command)
