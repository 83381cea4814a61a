#!/usr/bin/env python3
"""get and put through layouts, with the command's own servers as processes."""

import contextlib
import json
import os
import random
import signal
import socket
import ssl
import struct
import subprocess
import tempfile
import threading
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

NFSXDR = os.path.abspath("nfsxdr/cli/nfsxdr")
FLEX_METADATA = os.path.abspath("tests/client/flex_metadata")
MIB = 1 << 20
DATA = random.Random(1).randbytes(36 * MIB + 1001)
TLS = ("--tls-cert=server.pem", "--tls-key=server.key")
PROBE_SIZE = 44


def setUpModule() -> None:
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    subprocess.run(["tests/tls/certificates.sh", folder], check=True)
    os.chdir(folder)
    os.mkdir("root")
    Path("source").write_bytes(DATA)


class Server:
    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout is not None
        self.port = int(self.process.stdout.readline().rpartition(":")[2])

    def url(self, rest: str = "file") -> str:
        return f"nfs://127.0.0.1:{self.port}/{rest}"

    def stop(self) -> dict[str, int]:
        """Returns its counters."""
        self.process.terminate()
        pairs = [word.split("=") for word in self.process.communicate()[0].split() if "=" in word]
        return {name: int(value) for name, value in pairs}

    def kill(self) -> None:
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


class Listener:
    """Runs `serve` for each connection, on a thread of its own."""

    def __init__(self, serve: Callable[[socket.socket], None]) -> None:
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.socket.getsockname()[1]
        threading.Thread(target=self.accept, args=(serve,), daemon=True).start()

    def accept(self, serve: Callable[[socket.socket], None]) -> None:
        def run(connection: socket.socket) -> None:
            with connection, contextlib.suppress(OSError):
                serve(connection)

        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=run, args=(self.socket.accept()[0],), daemon=True).start()


def relay(port: int, watch: Callable[[bytes, bool], None]) -> Callable[[socket.socket], None]:
    """`watch` is shown each piece, and whether it goes to the server."""

    def carry(source: socket.socket, to: socket.socket, is_call: bool) -> None:
        with contextlib.suppress(OSError):
            while piece := source.recv(1 << 18):
                watch(piece, is_call)
                to.sendall(piece)
        with contextlib.suppress(OSError):
            to.shutdown(socket.SHUT_RDWR)

    def serve(client: socket.socket) -> None:
        with socket.create_connection(("127.0.0.1", port)) as server:
            calls = threading.Thread(target=carry, args=(client, server, True), daemon=True)
            calls.start()
            carry(server, client, False)
            calls.join()

    return serve


class PnfsTest(unittest.TestCase):
    def setUp(self) -> None:
        Path("root/file").write_bytes(DATA)

    def start(self, *command: str) -> Server:
        server = Server(*command)
        self.addCleanup(server.kill)
        return server

    def serve(self, *flags: str) -> Server:
        common = ("serve", "--root=root", "--port=0", "--writable")
        return self.start(NFSXDR, *common, *flags)

    def listen(self, serve: Callable[[socket.socket], None]) -> int:
        listener = Listener(serve)
        self.addCleanup(listener.socket.close)
        return listener.port

    def metadata(self, ports: list[int], *flags: str) -> Server:
        return self.serve("--stripe-over=" + ",".join(f"127.0.0.1:{port}" for port in ports), *flags)

    def cluster(self, *flags: str) -> tuple[Server, list[Server]]:
        servers = [self.serve("--data-server", *flags) for _ in range(3)]
        return self.metadata([server.port for server in servers], *flags), servers

    def client(self, verb: str, *arguments: str) -> dict[str, Any]:
        done = subprocess.run([NFSXDR, verb, "--json", *arguments], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        report: dict[str, Any] = json.loads(done.stdout)
        return report

    def get(self, url: str, *flags: str) -> dict[str, Any]:
        report = self.client("get", *flags, url, "copy")
        self.assertTrue(Path("copy").read_bytes() == DATA)
        return report

    def put(self, url: str, *flags: str) -> dict[str, Any]:
        Path("root/file").write_bytes(b"old")
        report = self.client("put", *flags, "source", url)
        self.assertTrue(Path("root/file").read_bytes() == DATA)
        return report

    def test_each_data_server_moves_its_share(self) -> None:
        metadata, servers = self.cluster()
        for report in self.put(metadata.url()), self.get(metadata.url()):
            self.assertEqual(report["data_servers"], 3)
            self.assertNotIn("layout_failures", report)
            self.assertAlmostEqual(report["wire_bytes"] / len(DATA), 1, delta=0.01)
        counters = metadata.stop()
        self.assertLess(counters["read_bytes"] + counters["written_bytes"], 100)
        for counters in (server.stop() for server in servers):
            self.assertEqual(counters["reads"], 0)
            self.assertAlmostEqual(counters["read_bytes"] / len(DATA), 1 / 3, delta=0.01)
            self.assertAlmostEqual(counters["written_bytes"] / len(DATA), 1 / 3, delta=0.01)

    def test_the_url_turns_it_off(self) -> None:
        metadata, _ = self.cluster()
        self.put(metadata.url("file?pnfs=off"))
        self.get(metadata.url("file?pnfs=off"))
        self.assertEqual(metadata.stop()["layouts"], 0)

    def test_holes_stay_off_the_wire(self) -> None:
        metadata, _ = self.cluster()
        places = [0, MIB + 12288, 3 * MIB - 4096, 2**39, 2**40 - 100_000]
        with open("sparse", "wb") as sparse:
            for place in places:
                os.pwrite(sparse.fileno(), DATA[:100_000], place)

        def check(report: dict[str, Any], path: str) -> None:
            self.assertEqual(report["data_servers"], 3)
            self.assertLess(report["wire_bytes"], 700_000)
            self.assertEqual(os.path.getsize(path), 2**40)
            self.assertLess(os.stat(path).st_blocks * 512, 700_000)
            with open(path, "rb") as file:
                for place in places:
                    self.assertTrue(os.pread(file.fileno(), 100_000, place) == DATA[:100_000])

        check(self.client("put", "--in-place", "sparse", metadata.url()), "root/file")
        check(self.client("put", "sparse", metadata.url()), "root/file")
        check(self.client("get", metadata.url(), "copy"), "copy")
        check(self.client("get", "--op=read_plus", metadata.url(), "copy"), "copy")

    def with_failure(self, transfer: Callable[..., dict[str, Any]], how: signal.Signals) -> Server:
        """One data server gets the signal when it has moved half of its share."""
        servers = [self.serve("--data-server") for _ in range(3)]
        moved = 0

        def watch(piece: bytes, _is_call: bool) -> None:
            nonlocal moved
            moved += len(piece)
            if moved > len(DATA) // 6:
                servers[1].process.send_signal(how)

        ports = [servers[0].port, self.listen(relay(servers[1].port, watch)), servers[2].port]
        metadata = self.metadata(ports)
        flags = ["--timeout=2"] if how == signal.SIGSTOP else []
        self.assertGreater(transfer(metadata.url(), *flags)["layout_failures"], 0)
        servers[1].kill()
        return metadata

    def test_get_outlives_a_data_server(self) -> None:
        for how in signal.SIGKILL, signal.SIGSTOP:
            read = self.with_failure(self.get, how).stop()["read_bytes"]
            self.assertTrue(MIB < read < len(DATA) / 3, read)

    def test_put_outlives_a_data_server(self) -> None:
        written = self.with_failure(self.put, signal.SIGKILL).stop()["written_bytes"]
        self.assertGreater(written, len(DATA) / 7)

    def test_put_sends_no_commit_to_a_silent_data_server(self) -> None:
        servers = [self.serve("--data-server") for _ in range(2)]
        moved = 0
        silent_connections = set()

        def watch(piece: bytes, _is_call: bool) -> None:
            nonlocal moved
            moved += len(piece)
            if moved > 2 * MIB:
                servers[1].process.send_signal(signal.SIGSTOP)

        def counted(connection: socket.socket) -> None:
            silent_connections.add(connection)
            relay(servers[1].port, watch)(connection)

        metadata = self.metadata([servers[0].port, self.listen(counted)])
        self.put(metadata.url(), "--timeout=2", "--requests=1")
        servers[1].kill()
        self.assertEqual(len(silent_connections), 1)

    def test_a_data_server_that_wants_tls_is_named(self) -> None:
        metadata = self.metadata([self.serve("--data-server", *TLS).port])
        command = [NFSXDR, "put", "source", metadata.url()]
        self.assertIn("may require TLS", subprocess.check_output(command, text=True))

    def test_a_client_that_is_busy_elsewhere_answers_a_recall(self) -> None:
        metadata, _ = self.cluster()
        command = [NFSXDR, "get", metadata.url(), "-"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as reader:
            assert reader.stdout is not None
            self.assertEqual(reader.stdout.read(10), DATA[:10])
            # It has the patience of 20 s, and a layout that is not returned lasts for 90.
            Path("short").write_bytes(b"short")
            self.client("put", "--in-place", "--timeout=5", "short", metadata.url())
            self.assertRegex(reader.communicate()[1], b"shorter|changed")

    def test_tls_reaches_the_data_servers(self) -> None:
        metadata, _ = self.cluster(*TLS)
        for transfer in self.put, self.get:
            report = transfer(metadata.url("file?xprtsec=tls"), "--tls-ca=ca.pem")
            self.assertNotIn("layout_failures", report)
        self.assertEqual(metadata.stop()["written_bytes"], 0)

    def test_a_data_server_without_tls_gets_only_the_probe(self) -> None:
        sent = []
        plain = self.serve("--data-server")
        port = self.listen(relay(plain.port, lambda piece, is_call: sent.append(len(piece) * is_call)))
        foreign = self.serve("--data-server", "--tls-cert=name_only.pem", "--tls-key=name_only.key")
        metadata = self.metadata([port, foreign.port], *TLS)
        for transfer in self.put, self.get:
            sent.clear()
            transfer(metadata.url("file?xprtsec=tls"), "--tls-ca=ca.pem")
            self.assertEqual(sum(sent), PROBE_SIZE)
        counters = foreign.stop()
        self.assertEqual(counters["read_bytes"] + counters["written_bytes"], 0)

    def test_an_nfs3_mirror_is_read_only_over_tls(self) -> None:
        in_clear_text = []

        def refuse(connection: socket.socket) -> None:
            probe = connection.recv(PROBE_SIZE, socket.MSG_WAITALL)
            connection.sendall(struct.pack(">I4sIIII", 0x80000014, probe[4:8], 1, 1, 1, 1))
            in_clear_text.append(probe)
            in_clear_text.append(connection.recv(1000))

        def read_over_tls(connection: socket.socket) -> None:
            probe = connection.recv(PROBE_SIZE, socket.MSG_WAITALL)
            head = struct.pack(">I4sIIII", 0x80000020, probe[4:8], 1, 0, 0, 8)
            connection.sendall(head + b"STARTTLS" + bytes(4))
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain("server.pem", "server.key")
            with context.wrap_socket(connection, server_side=True) as tls, tls.makefile("rb") as calls:
                while mark := calls.read(4):
                    call = calls.read(int.from_bytes(mark) & 0x7FFFFFFF)
                    offset, count = struct.unpack(">QI", call[-12:])
                    data = DATA[offset : offset + count]
                    reply = call[:4] + struct.pack(">I24xIII", 1, count, 0, count)
                    reply += data + bytes(-count % 4)
                    tls.sendall(struct.pack(">I", 0x80000000 | len(reply)) + reply)

        mirrors = [f"3,127.0.0.1:{self.listen(serve)},handle" for serve in (refuse, read_over_tls)]
        metadata = self.start(FLEX_METADATA, "300001", "--tls=server", *mirrors)
        self.client("get", "--tls-ca=ca.pem", metadata.url("file?xprtsec=tls"), "copy")
        self.assertTrue(Path("copy").read_bytes() == DATA[:300001])
        # It is NULL of version 3, with AUTH_TLS.
        self.assertEqual(struct.unpack(">III", b"".join(in_clear_text)[20:32]), (3, 0, 7))
        self.assertEqual(len(b"".join(in_clear_text)), PROBE_SIZE)


if __name__ == "__main__":
    unittest.main()
