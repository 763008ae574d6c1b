"""Passing connections on, so that a test can cut them or reach into a network namespace."""

import contextlib
import socket
import threading


class Relay:
    """Joins each connection to `listener` with the socket that `connect` returns."""

    def __init__(self, listener, connect):
        self._sockets = {listener}
        self._connect = connect
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(
                    target=self._join, args=[listener.accept()[0]], daemon=True
                ).start()

    def _join(self, near):
        with contextlib.suppress(OSError), near, self._connect() as far:
            self._sockets |= {near, far}
            back = threading.Thread(target=_pump, args=[far, near], daemon=True)
            back.start()
            _pump(near, far)
            back.join()

    def close(self):
        for one in list(self._sockets):
            with contextlib.suppress(OSError), one:
                one.shutdown(socket.SHUT_RDWR)


def _pump(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def relay_unix(path, target):
    def connect():
        far = socket.socket(socket.AF_UNIX)
        far.connect(target)
        return far

    return Relay(socket.create_server(str(path), family=socket.AF_UNIX), connect)
