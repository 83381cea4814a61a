#!/usr/bin/env python3
"""The command's server and client over TLS: with each other, and each with Python's ssl."""

import contextlib
import os
import random
import socket
import ssl
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

import relay as rpc

NFSXDR = os.path.abspath("nfsxdr/cli/nfsxdr")
SECRET = b"not for those who listen"
DATA = random.Random(1).randbytes(5_000_001) + bytes(1 << 20) + SECRET * 20_000
TRUSTING = "--tls-ca=ca.pem"
BADCRED, TOOWEAK = (rpc.record(1, 1, 1, 1, cause) for cause in (1, 5))
Ends = tuple[socket.socket, socket.socket]


def setUpModule() -> None:
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    subprocess.run(["tests/tls/certificates.sh", folder], check=True)
    os.chdir(folder)
    os.mkdir("root")
    Path("root/file").write_bytes(DATA)


def own(name: str) -> list[str]:
    return [f"--tls-cert={name}.pem", f"--tls-key={name}.key"]


def url(port: int, query: str = "?xprtsec=tls", host: str = "localhost", name: str = "file") -> str:
    return f"nfs://{host}:{port}/{name}{query}"


def run(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [NFSXDR, *arguments], capture_output=True, text=True, env=os.environ | environment
    )


@contextlib.contextmanager
def server(*flags: str) -> Iterator[int]:
    command = [NFSXDR, "serve", "--root=root", "--port=0", "--writable", *flags]
    with open("server.log", "w") as log, subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=log, text=True
    ) as process:
        assert process.stdout is not None
        try:
            yield int(process.stdout.readline().rpartition(":")[2])
        finally:
            process.terminate()
            process.stdout.read()
    assert process.returncode == 0, Path("server.log").read_text()


def python_client(name: str | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations("ca.pem")
    if name:
        context.load_cert_chain(f"{name}.pem", f"{name}.key")
    return context


def python_server(name: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{name}.pem", f"{name}.key")
    return context


@contextlib.contextmanager
def behind_python(context: ssl.SSLContext) -> Iterator[int]:
    """A server whose TLS is Python's."""
    with server() as inner:
        with rpc.relay(lambda end: (rpc.start_as_server(end, context), rpc.connect(inner))) as port:
            yield port


class Case(unittest.TestCase):
    def assert_reads(self, address: str, *flags: str, **environment: str) -> None:
        result = run("get", *flags, address, "copy", **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue(Path("copy").read_bytes() == DATA)
        os.remove("copy")

    def assert_writes(self, address: str, *flags: str) -> None:
        result = run("put", *flags, "root/file", address.replace("/file", "/written"))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue(Path("root/written").read_bytes() == DATA)
        os.remove("root/written")

    def assert_refused(self, cause: str, address: str, *flags: str) -> None:
        result = run("get", *flags, address, "copy")
        self.assertEqual(result.returncode, 1)
        self.assertIn(cause, result.stderr)
        self.assertFalse(os.path.exists("copy"))


class OurServer(Case):
    def test_serves_python(self) -> None:
        with server(*own("server"), TRUSTING) as port:
            context = python_client("client")
            with rpc.relay(lambda end: (end, rpc.start_as_client(port, context))) as clear:
                self.assert_reads(url(clear, ""))
                self.assert_writes(url(clear, ""))

    def test_selects_sunrpc_but_does_not_insist_and_gives_no_ticket(self) -> None:
        with server(*own("server")) as port:
            for offered, chosen in (("", None), ("h2 sunrpc", "sunrpc")):
                context = python_client()
                context.set_alpn_protocols(offered.split())
                with rpc.start_as_client(port, context) as end:
                    end.sendall(rpc.call(rpc.NULL, rpc.AUTH_NONE))
                    self.assertEqual(rpc.take_record(end), rpc.SUCCESS)
                    self.assertEqual(end.selected_alpn_protocol(), chosen)
                    self.assertFalse(end.session and end.session.has_ticket)
            context.set_alpn_protocols(["h2"])
            self.assertRaises(ssl.SSLError, rpc.start_as_client, port, context)

    def test_refuses_old_versions(self) -> None:
        context = python_client()
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        with server(*own("server")) as port, self.assertRaisesRegex(ssl.SSLError, "PROTOCOL_VERS"):
            rpc.start_as_client(port, context)

    def test_answers_only_null_and_the_probe_in_clear_text(self) -> None:
        with server(*own("server")) as port, rpc.connect(port) as end:
            for call, reply in (
                (rpc.call(rpc.NULL, rpc.AUTH_NONE), rpc.SUCCESS),
                (rpc.call(rpc.COMPOUND, rpc.AUTH_NONE, bytes(12)), TOOWEAK),
                (rpc.call(rpc.COMPOUND, rpc.AUTH_TLS, bytes(12)), BADCRED),
                (rpc.PROBE, rpc.STARTTLS),
            ):
                end.sendall(call)
                self.assertEqual(rpc.take_record(end), reply)
            with python_client().wrap_socket(end, server_hostname="localhost") as secure:
                secure.sendall(rpc.PROBE)
                self.assertEqual(rpc.take_record(secure), BADCRED)
            self.assert_refused("add ?xprtsec=tls", url(port, ""))

    def test_takes_nothing_that_came_behind_the_probe(self) -> None:
        behind = rpc.call(rpc.NULL, rpc.AUTH_NONE)
        with server(*own("server")) as port:
            for size in (1, 20, len(behind)):
                with rpc.connect(port) as end:
                    end.sendall(rpc.PROBE + behind[:size])
                    self.assertEqual(rpc.take(end, 100), b"")

    def test_answers_all_calls_that_came_in_one_flight(self) -> None:
        with server(*own("server")) as port, rpc.start_as_client(port, python_client()) as end:
            end.sendall(rpc.call(rpc.NULL, rpc.AUTH_NONE) * 10_000)
            self.assertTrue(rpc.take(end, len(rpc.SUCCESS) * 10_000) == rpc.SUCCESS * 10_000)

    def test_allows_clear_text_if_told(self) -> None:
        with server(*own("server"), "--allow-clear-text", "--read=sendfile") as port:
            self.assert_reads(url(port, ""))
            self.assert_reads(url(port), TRUSTING)

    def test_requires_good_certificates_of_clients(self) -> None:
        with server(*own("rpc_server"), TRUSTING) as port:
            mutual = url(port, "?xprtsec=mtls")
            self.assert_reads(mutual, TRUSTING, *own("client"))
            self.assert_reads(mutual, TRUSTING, *own("rpc_client"))
            self.assert_refused("the server requires a certificate", url(port), TRUSTING)
            self.assert_refused("certificate expired", mutual, TRUSTING, *own("expired"))
            self.assert_refused("unknown CA", mutual, TRUSTING, *own("foreign"))
            self.assert_refused("unsupported certificate", mutual, TRUSTING, *own("rpc_server"))
        self.assertIn("certificate has expired", Path("server.log").read_text())

    def test_names_what_is_wrong_with_its_files(self) -> None:
        encrypt = "openssl pkey -in server.key -aes128 -passout pass:word -out locked.key"
        subprocess.run(encrypt.split(), check=True)
        mistakes: list[tuple[list[str], str]] = [
            (["--tls-cert=server.pem"], "both a certificate and its key"),
            ([TRUSTING], "both a certificate and its key"),
            (["--tls-cert=server.pem", "--tls-key=client.key"], "client.key is not that of"),
            (["--tls-cert=server.key", "--tls-key=server.pem"], "key from server.pem: it has none"),
            (["--tls-cert=server.pem", "--tls-key=locked.key"], "must not have a passphrase"),
            (["--tls-cert=absent", "--tls-key=server.key"], "absent: No such file"),
            (["--tls-cert=server.pem", "--tls-key=root/server.key"], "outside --root"),
            ([*own("server"), "--tls-ca=server.key"], "authorities from server.key"),
        ]
        for flags, cause in mistakes:
            result = run("serve", "--root=root", "--port=0", *flags)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(cause, result.stderr)


class OurClient(Case):
    def test_uses_python(self) -> None:
        context = python_server("server")
        context.load_verify_locations("ca.pem")
        context.verify_mode = ssl.CERT_REQUIRED
        names: list[str | None] = []
        context.sni_callback = lambda _end, name, _context: names.append(name)
        with behind_python(context) as port:
            self.assert_reads(url(port, "?xprtsec=mtls"), TRUSTING, *own("client"))
            self.assert_writes(url(port, "?xprtsec=mtls", "127.0.0.1"), TRUSTING, *own("client"))
        self.assertEqual(names, ["localhost", None])

    def test_refuses_bad_certificates(self) -> None:
        for name, host, cause in (
            ("elsewhere", "localhost", "the server's certificate is not for localhost"),
            ("name_only", "127.0.0.1", "the server's certificate is not for 127.0.0.1"),
            ("expired", "localhost", "certificate has expired"),
            ("foreign", "localhost", "unable to get local issuer certificate"),
            ("rpc_client", "localhost", "certificate purpose"),
        ):
            with self.subTest(name), behind_python(python_server(name)) as port:
                self.assert_refused(cause, url(port, host=host), TRUSTING)

    def test_refuses_old_versions(self) -> None:
        context = python_server("server")
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        with behind_python(context) as port:
            self.assert_refused("protocol version", url(port), TRUSTING)

    def test_goes_by_the_systems_authorities(self) -> None:
        with server(*own("server")) as port:
            self.assert_refused("unable to get local issuer certificate", url(port))
            self.assert_reads(url(port), SSL_CERT_FILE="ca.pem")

    def test_takes_files_as_windows_saves_them(self) -> None:
        for name in ("ca.pem", "client.pem", "client.key"):
            text = Path(name).read_text()
            Path("saved_" + name).write_text(text, encoding="utf-8-sig", newline="\r\n")
        with server(*own("server"), TRUSTING) as port:
            self.assert_reads(url(port), "--tls-ca=saved_ca.pem", *own("saved_client"))

    def test_sends_nothing_after_a_stripped_probe(self) -> None:
        sent = bytearray()

        def strip(data: bytes, from_server: bool) -> bytes:
            sent.extend(b"" if from_server else data)
            return data.replace(rpc.PROBE, rpc.call(rpc.NULL, rpc.AUTH_NONE))

        for flags in ([*own("server"), "--allow-clear-text"], list[str]()):
            with server(*flags) as port, rpc.relay(lambda e: (e, rpc.connect(port)), strip) as near:
                self.assert_refused("the server does not offer it", url(near), TRUSTING)
        self.assertEqual(sent, rpc.PROBE * 2)

    def test_files_alone_ask_for_tls(self) -> None:
        with server() as port:
            self.assert_refused("the server does not offer it", url(port, ""), TRUSTING)
            self.assert_refused("xprtsec=none", url(port, "?xprtsec=none"), TRUSTING)
            self.assert_refused("needs the client's certificate", url(port, "?xprtsec=mtls"))
            self.assert_refused("expected none, tls or mtls", url(port, "?xprtsec=TLS1"))


class Both(Case):
    def test_show_no_data_on_a_narrow_link(self) -> None:
        seen = bytearray()

        def listen(data: bytes, _from_server: bool) -> bytes:
            seen.extend(data)
            return data

        with server(*own("server")) as port:
            with rpc.relay(lambda end: (end, rpc.connect(port)), listen) as near:
                self.assert_reads(url(near), TRUSTING)
                self.assert_writes(url(near, "?xprtsec=tls&nconnect=3"), TRUSTING)
        self.assertGreater(len(seen), 10_000_000)
        self.assertNotIn(SECRET, seen)

    def test_go_on_after_a_changed_byte_but_never_in_clear_text(self) -> None:
        passed = 0

        def spoil(data: bytes, from_server: bool) -> bytes:
            nonlocal passed
            before, passed = passed, passed + (len(data) if from_server else 0)
            return data[:-1] + bytes([data[-1] ^ 1]) if before < 2_000_000 <= passed else data

        def open_ends(end: socket.socket) -> Ends:
            return end, rpc.connect(ports.pop(0) if len(ports) > 1 else ports[0])

        with server(*own("server")) as secure, server() as clear:
            with rpc.relay(open_ends, spoil) as near:
                ports = [secure, secure]
                self.assert_reads(url(near), TRUSTING)
                self.assertGreater(passed, 2_000_000)
                passed, ports = 0, [secure, clear]
                self.assert_refused("does not offer it", url(near), TRUSTING, "--timeout=1")

    def test_check_judges_what_is_inside(self) -> None:
        with server(*own("server")) as port:
            result = run("check", TRUSTING, url(port))
        self.assertEqual(result.returncode, 0, result.stdout)


if __name__ == "__main__":
    unittest.main()
