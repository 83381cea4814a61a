#!/usr/bin/env python3
"""`nfsxdr check` as users run it: on Linux's traffic, and on our server, as it is and spoilt."""

import json
import os
import random
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

NFSXDR = "nfsxdr/cli/nfsxdr"
SESSION_OPCODE_AT, CREATE_SESSION = 36, 43
THIRD_OPCODE_AT, READ, READ_PLUS, SEEK = 88, 25, 68, 69

# Changes a reply in place, and may return other bytes to send in place of its record.
Spoiler = Callable[[bytearray], bytes | None]


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([NFSXDR, "check", *arguments], capture_output=True, text=True)


def report(*arguments: str) -> Any:
    result = run("--json", *arguments)
    parsed = json.loads(result.stdout)
    assert result.returncode == ["passed", "failed", "none"].index(parsed["verdict"]), result
    return parsed


def broken(parsed: Any) -> set[str]:
    return {rule["rule"] for rule in parsed["rules"] if rule["broken"]}


def record(message: bytes) -> bytes:
    return struct.pack(">I", 1 << 31 | len(message)) + message


def succeeds(reply: bytearray, opcode: int, at: int = THIRD_OPCODE_AT) -> bool:
    return reply[at : at + 8] == struct.pack(">II", opcode, 0)


def mishandle(pcap: bytes, chance: random.Random) -> bytes:
    """Loses, repeats, delays and cuts some of the packets."""
    packets: list[bytes] = []
    rate = chance.choice((0.01, 0.05, 0.2))
    at = 24
    while at < len(pcap):
        size = struct.unpack_from("<I", pcap, at + 8)[0]
        packet = pcap[at : at + 16 + size]
        at += len(packet)
        if chance.random() < rate:
            size = chance.randrange(size)
            packet = packet[:8] + struct.pack("<I", size) + packet[12 : 16 + size]
        for _ in range(chance.choice((0, 2)) if chance.random() < rate else 1):
            early = chance.randrange(4) if chance.random() < rate else 0
            packets.insert(max(len(packets) - early, 0), packet)
    return pcap[:24] + b"".join(packets)


class Proxy:
    """Passes calls to the server on loopback, and its replies through `spoil`."""

    def __init__(self, server_port: int, spoil: Spoiler) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self.serve, args=(server_port, spoil), daemon=True).start()

    def serve(self, server_port: int, spoil: Spoiler) -> None:
        while True:
            client = self.listener.accept()[0]
            with client, socket.create_connection(("127.0.0.1", server_port)) as server:
                try:
                    while call := self.receive(client):
                        server.sendall(record(call))
                        reply = bytearray(self.receive(server))
                        other = spoil(reply)
                        client.sendall(record(bytes(reply)) if other is None else other)
                except ConnectionError:
                    pass

    @staticmethod
    def receive(peer: socket.socket) -> bytes:
        size = int.from_bytes(peer.recv(4, socket.MSG_WAITALL), "big") & ~(1 << 31)
        return peer.recv(size, socket.MSG_WAITALL) if size else b""


class RecordedTest(unittest.TestCase):
    def test_linux_passes(self) -> None:
        for name, replies in (("v4.2", 113), ("block-layout", 91)):
            stem = f"tests/captures/{name}"
            for files in ([f"{stem}.pcap"], [f"{stem}.calls", f"{stem}.replies"]):
                parsed = report(*files)
                self.assertEqual((parsed["verdict"], parsed["replies"]), ("passed", replies))

    def test_json_keeps_its_members(self) -> None:
        parsed = report("tests/captures/v4.2.pcap")
        self.assertEqual(list(parsed), ["verdict", "replies", "findings", "rules", "not_judged"])
        kinds = {(type(entry["what"]), type(entry["count"])) for entry in parsed["not_judged"]}
        self.assertEqual(kinds, {(str, int)})

    def test_content_and_ignore(self) -> None:
        with tempfile.NamedTemporaryFile() as copy:
            arguments = (f"--file={copy.name}", "tests/captures/v4.2.pcap")
            Path(copy.name).write_bytes(b"hello")
            self.assertEqual(report(*arguments)["verdict"], "passed")
            Path(copy.name).write_bytes(b"hellO")
            self.assertEqual(broken(report(*arguments)), {"read-data"})
            self.assertEqual(report("--ignore=tag,read-data", *arguments)["verdict"], "passed")

    def test_a_bad_capture_accuses_nobody(self) -> None:
        verdicts = set()
        for seed in range(40):
            whole = Path(f"tests/captures/{'v4.2' if seed % 2 else 'block-layout'}.pcap")
            with tempfile.NamedTemporaryFile() as capture:
                Path(capture.name).write_bytes(mishandle(whole.read_bytes(), random.Random(seed)))
                parsed = report(capture.name)
            self.assertEqual(broken(parsed), set(), (seed, parsed))
            verdicts.add(parsed["verdict"])
        self.assertIn("passed", verdicts)

    def test_mistakes_give_no_verdict(self) -> None:
        mistakes: tuple[tuple[list[str], str], ...] = (
            ([], "check takes"),
            (["tests/captures/v4.2.calls"], "no NFS reply"),
            (["tests/captures/v4.2.replies"], "no NFS reply"),
            (["/dev/null"], "no NFS reply"),
            (["missing"], "missing: No such file"),
            (["--file=missing", "tests/captures/v4.2.calls"], "missing: No such file"),
            (["server:/export/file"], "is nfs://HOST"),
            (["--ignore=pad", "/dev/null"], "padding"),
            (["http://127.0.0.1/file"], "expected nfs://"),
            (["--write", "tests/captures/v4.2.pcap"], "--write takes a directory"),
            (["--seed=1", "tests/captures/v4.2.pcap"], "need --write"),
        )
        for arguments, words in mistakes:
            result = run(*arguments)
            self.assertEqual(result.returncode, 2, result)
            self.assertIn(words, result.stdout + result.stderr)

    def test_wire_text_stays_text(self) -> None:
        text = b"\0\0\0\x08\x1b[2J\x07\x9b\xc2\x9b"
        call = struct.pack(">10I", 1, 0, 2, 100003, 4, 1, 0, 0, 0, 0)
        call += struct.pack(">4I", 0, 2, 1, 15) + text
        reply = struct.pack(">7I", 1, 1, 0, 0, 0, 0, 0) + text + struct.pack(">3I", 1, 15, 0)
        with tempfile.NamedTemporaryFile(suffix="\x1b[2J") as stream:
            stream.write(record(call) + record(reply))
            stream.flush()
            for result in (run(stream.name), run("--json", stream.name)):
                self.assertEqual(result.returncode, 1)
                self.assertEqual(result.stdout.count("x1b[2J"), 3)
                self.assertTrue(result.stdout.replace("\n", "").isprintable())


class LiveTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.root / "file"
        with self.file.open("wb") as file:
            file.write(b"head" * 3000)
            file.seek(65536)
            file.write(b"tail!")
        command = ["nfsxdr/cli/nfsxdr", "serve", f"--root={self.root}", "--port=0", "--writable"]
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.addCleanup(server.kill)
        assert server.stdout is not None
        self.port = int(server.stdout.readline().rsplit(b":", 1)[1])

    def check(self, name: str, *flags: str) -> Any:
        return report(*flags, f"nfs://127.0.0.1:{self.port}/{name}")

    def check_spoilt(self, spoil: Spoiler, *flags: str) -> Any:
        port = Proxy(self.port, spoil).listener.getsockname()[1]
        return report(*flags, f"nfs://127.0.0.1:{port}/file")

    def test_our_server_passes(self) -> None:
        (self.root / "empty").touch()
        with (self.root / "huge").open("wb") as huge:
            for offset in (70000, 2**32 - 2, 2**40):
                huge.seek(offset)
                huge.write(b"island")
        for name in ("file", "empty", "huge"):
            before = (self.root / name).stat().st_ctime_ns
            for parsed in (self.check(name), self.check(name, f"--file={self.root / name}")):
                self.assertEqual(parsed["verdict"], "passed", parsed)
                judged = {rule["rule"] for rule in parsed["rules"]}
                self.assertLessEqual({"read-data", "seek", "reply-limit", "maxcount"}, judged)
            self.assertEqual((self.root / name).stat().st_ctime_ns, before)

    def test_wrong_urls(self) -> None:
        self.assertIn("directory", self.check("")["error"])
        self.assertIn("NFS4ERR_NOENT", self.check("missing")["error"])

    def test_read_plus_against_read(self) -> None:
        def spoil(reply: bytearray) -> None:
            if succeeds(reply, READ_PLUS):
                reply[:] = reply.replace(b"tail", b"tale")

        self.assertEqual(broken(self.check_spoilt(spoil)), {"read-data"})

    def test_seek_against_read(self) -> None:
        def spoil(reply: bytearray) -> None:
            if succeeds(reply, SEEK) and reply.endswith(struct.pack(">Q", 65536)):
                reply[-1] = 1

        self.assertEqual(broken(self.check_spoilt(spoil)), {"seek"})

    def test_notsupp_is_no_fault(self) -> None:
        def spoil(reply: bytearray) -> None:
            if succeeds(reply, READ_PLUS) or succeeds(reply, SEEK):
                reply[24:28] = reply[THIRD_OPCODE_AT + 4 :] = struct.pack(">I", 10004)

        parsed = self.check_spoilt(spoil)
        self.assertEqual(parsed["verdict"], "passed")
        self.assertIn("READ_PLUS, which the server does not offer", str(parsed["not_judged"]))

    def test_replies_one_word_over_their_limit(self) -> None:
        for at in (76, 80):  # ca_maxresponsesize, and ca_maxresponsesize_cached

            def spoil(reply: bytearray) -> None:
                if succeeds(reply, CREATE_SESSION, SESSION_OPCODE_AT):
                    struct.pack_into(">I", reply, at, struct.unpack_from(">I", reply, at)[0] - 4)

            self.assertEqual(broken(self.check_spoilt(spoil)), {"reply-limit"})

    def test_a_file_that_changes_is_no_fault(self) -> None:
        def spoil(reply: bytearray) -> None:
            if succeeds(reply, SEEK):
                self.file.write_bytes(os.urandom(1 + int.from_bytes(reply[:4], "big") % 99999))

        self.assertEqual(self.check_spoilt(spoil)["verdict"], "none")

    def test_broken_framing(self) -> None:
        def mark_too_long(reply: bytearray) -> bytes | None:
            return record(bytes(reply) + b"more")[:-4] if succeeds(reply, READ) else None

        def wrong_xid(reply: bytearray) -> None:
            reply[0] ^= succeeds(reply, READ)

        self.assertEqual(broken(self.check_spoilt(mark_too_long, "--timeout=1")), {"framing"})
        self.assertEqual(broken(self.check_spoilt(wrong_xid)), {"framing"})
        other_protocol = self.check_spoilt(lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n")
        self.assertEqual(other_protocol["verdict"], "none")


class WriteTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.work / "root"
        self.root.mkdir()
        (self.root / "file").write_text("mine")

    def start(self, *command: str) -> str:
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.addCleanup(server.kill)
        assert server.stdout is not None
        return f"nfs://127.0.0.1:{int(server.stdout.readline().rsplit(b':', 1)[1])}"

    def serve(self, *flags: str) -> str:
        return self.start(NFSXDR, "serve", f"--root={self.root}", "--port=0", *flags)

    def assert_as_found(self) -> None:
        found = [(path.name, path.read_text()) for path in self.root.iterdir()]
        self.assertEqual(found, [("file", "mine")])

    def assert_passes(self, url: str) -> Any:
        parsed = report("--write", "--seed=7", "--steps=400", url)
        self.assertEqual((parsed["verdict"], parsed["seed"]), ("passed", 7), parsed)
        judged = {rule["rule"] for rule in parsed["rules"]}
        self.assertLessEqual({"read-back", "size", "change", "verifier", "entries"}, judged)
        self.assertEqual(parsed["sequences"], [])
        return parsed

    def test_our_server_passes(self) -> None:
        self.assert_passes(self.serve("--writable"))
        self.assert_as_found()

    def test_the_sqlite_example_passes(self) -> None:
        parsed = self.assert_passes(self.start("examples/sqlite_server", f"{self.work}/db", "0"))
        self.assertIn("ALLOCATE, which the server does not offer", str(parsed["not_judged"]))
        self.assertNotIn("shows no holes", str(parsed["not_judged"]))

    def test_wrong_directories(self) -> None:
        url = self.serve()
        for path, words in (("", "read-only"), ("no", "no directory /no"), ("file", "NOTDIR")):
            parsed = report("--write", f"{url}/{path}")
            self.assertEqual(parsed["verdict"], "none")
            self.assertIn(words, parsed["error"])
        parsed = report("--write", self.serve("--writable") + "/?uid=12345&gid=12345")
        self.assertIn("may not make a folder", parsed["error"])
        self.assert_as_found()

    def test_ctrl_c_leaves_nothing(self) -> None:
        command = [NFSXDR, "check", "--write", "--steps=100M", self.serve("--writable")]
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as check:
            while check.poll() is None and len(list(os.walk(self.root))) < 4:
                time.sleep(0.01)
            check.send_signal(signal.SIGINT)
            self.assertIn("No verdict: interrupted", check.communicate()[0])
        self.assertEqual(check.returncode, -signal.SIGINT)
        self.assert_as_found()


if __name__ == "__main__":
    unittest.main()
