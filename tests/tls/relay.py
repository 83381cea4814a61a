"""RPC with TLS by Python's ssl, and a listener that joins two connections."""

import contextlib
import select
import socket
import ssl
import struct
import threading
from collections.abc import Callable, Iterator

AUTH_NONE, AUTH_TLS = 0, 7
NULL, COMPOUND = 0, 1

# Makes the two ends to join, from a connection that has been accepted.
Opener = Callable[[socket.socket], tuple[socket.socket, socket.socket]]


def record(*words: int, tail: bytes = b"") -> bytes:
    body = struct.pack(f">{len(words)}I", *words) + tail
    return struct.pack(">I", 1 << 31 | len(body)) + body


def call(procedure: int, flavor: int, tail: bytes = b"") -> bytes:
    return record(1, 0, 2, 100003, 4, procedure, flavor, 0, AUTH_NONE, 0, tail=tail)


PROBE = call(NULL, AUTH_TLS)
STARTTLS = record(1, 1, 0, AUTH_NONE, 8, tail=b"STARTTLS" + bytes(4))
SUCCESS = record(1, 1, 0, AUTH_NONE, 0, 0)


def take(end: socket.socket, size: int) -> bytes:
    """Gives fewer bytes if the connection ends."""
    data = b""
    with contextlib.suppress(ConnectionResetError):
        while len(data) < size and (piece := end.recv(size - len(data))):
            data += piece
    return data


def take_record(end: socket.socket) -> bytes:
    mark = take(end, 4)
    return mark + take(end, int.from_bytes(mark, "big") & ~(1 << 31))


def connect(port: int) -> socket.socket:
    end = socket.create_connection(("127.0.0.1", port), timeout=20)
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return end


def start_as_client(port: int, context: ssl.SSLContext) -> ssl.SSLSocket:
    with connect(port) as end:
        end.sendall(PROBE)
        assert take_record(end) == STARTTLS
        return context.wrap_socket(end, server_hostname="localhost")


def start_as_server(end: socket.socket, context: ssl.SSLContext) -> ssl.SSLSocket:
    assert take_record(end) == PROBE
    end.sendall(STARTTLS)
    return context.wrap_socket(end, server_side=True)


def join(near: socket.socket, far: socket.socket, change: Callable[[bytes, bool], bytes]) -> None:
    """Passes bytes both ways through `change`, which is told whether they come from `far`."""
    waiting = {near: bytearray(), far: bytearray()}
    for end in waiting:
        end.setblocking(False)
    while True:
        readable, _, _ = select.select(waiting, [end for end in waiting if waiting[end]], [])
        for source, target in ((near, far), (far, near)):
            with contextlib.suppress(BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                while source in readable:
                    # An odd size, so that TLS records are cut anywhere.
                    if not (data := source.recv(7001)):
                        target.setblocking(True)
                        target.sendall(waiting[target])
                        return
                    waiting[target] += change(data, source is far)
            with contextlib.suppress(BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                while waiting[target]:
                    del waiting[target][: target.send(waiting[target][:7001])]


@contextlib.contextmanager
def relay(
    open_ends: Opener, change: Callable[[bytes, bool], bytes] = lambda data, _: data
) -> Iterator[int]:
    """Yields its port. Its buffers are small, so that those who send to it often find no room."""

    def serve(accepted: socket.socket) -> None:
        with contextlib.suppress(OSError), accepted:
            near, far = open_ends(accepted)
            far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 100_000)
            with near, far:
                join(near, far, change)

    def accept() -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 100_000)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)
