"""A TCP relay on loopback, in front of the tests' own PostgreSQL or daemon."""

import socket
import threading
from contextlib import suppress

HOLD = b"INSERT INTO holds"
SETTLE = b"DELETE FROM holds"


class Relay:
    def __init__(self, database_port):
        self.refusing = False
        """Close each new connection at once."""
        self.lost_answers = 0
        self._database_port = database_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._links = []
        self._silent = False
        self._traps = {}
        self._closed = False
        self._acceptor = threading.Thread(target=self._accept)

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *_):
        self._closed = True
        socket.create_connection(("127.0.0.1", self.port)).close()  # Wakes the acceptor.
        self._acceptor.join()
        self._listener.close()
        for link in self._links:
            link.close()

    def before_commit(self, statement, action):
        """Once, call `action` while the COMMIT of a transaction with `statement` is held back."""
        self._traps[statement] = lambda link: action()

    def lose_answer_to(self, statement, *, then_refuse=False):
        """Once, let a transaction with `statement` commit, and hang up instead of saying so."""

        def trap(link):
            link.loses_next_answer = True
            self.refusing = then_refuse

        self._traps[statement] = trap

    def fall_silent(self):
        """Acknowledge every byte and pass on none. Connections open now never work again."""
        self._silent = True
        for link in self._links:
            link.silent = True

    def cut(self):
        self.refusing = True
        for link in self._links:
            link.hang_up()

    def mend(self):
        self._silent = self.refusing = False

    def _accept(self):
        while True:
            client, _ = self._listener.accept()
            if self._closed:
                return client.close()
            if self.refusing:
                client.close()
                continue
            link = _Link(client, socket.create_connection(("127.0.0.1", self._database_port)))
            self._links.append(link)
            link.silent = self._silent
            for carry in (self._carry_requests, self._carry_answers):
                threading.Thread(target=carry, args=[link], daemon=True).start()

    def _carry_requests(self, link):
        transaction = b""
        with suppress(OSError):
            while chunk := link.client.recv(2**16):
                transaction += chunk
                if b"COMMIT\0" in chunk:
                    for statement in [s for s in list(self._traps) if s in transaction]:
                        self._traps.pop(statement)(link)
                    transaction = b""
                if not link.silent:
                    link.server.sendall(chunk)
        link.hang_up()

    def _carry_answers(self, link):
        with suppress(OSError):
            while chunk := link.server.recv(2**16):
                if link.loses_next_answer:
                    self.lost_answers += b"COMMIT\0" in chunk
                    break
                if not link.silent:
                    link.client.sendall(chunk)
        if not link.silent:
            link.hang_up()


class _Link:
    silent = False
    loses_next_answer = False

    def __init__(self, client, server):
        self.client, self.server = client, server

    def hang_up(self):
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.hang_up()
        self.client.close()
        self.server.close()
