#!/usr/bin/env python3
"""Reads the output of `nfsxdr generate` as a codec in another language would."""

import json
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any


def nfsxdr(*words: str, stdin: str = "") -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        ["nfsxdr/cli/nfsxdr", *words], input=stdin, capture_output=True, text=True, check=False
    )


def generate(*words: str) -> list[Any]:
    result = nfsxdr("generate", *words)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    assert result.stdout.isascii()
    return [json.loads(line) for line in result.stdout.splitlines()]


def operations(lines: list[Any]) -> set[str]:
    return {op["argop"] for line in lines for op in line["value"]["argarray"]}


class GenerateTest(unittest.TestCase):
    def test_value_encodes_to_hex(self) -> None:
        for name in ("COMPOUND4args", "COMPOUND4res", "entry4", "fattr4", "offset4"):
            lines = generate(f"--type={name}", "--count=4")
            self.assertEqual(len(lines), 4)
            for line in lines:
                self.assertEqual(list(line), ["hex", "value"])
                back = nfsxdr("encode", f"--type={name}", "--hex", "-", stdin=json.dumps(line["value"]))
                self.assertEqual(back.stdout.strip(), line["hex"], back.stderr)

    def test_seed_decides_and_count_only_adds(self) -> None:
        first = generate("--type=OPEN4args")
        self.assertEqual(len(first), 10)
        self.assertEqual(generate("--type=OPEN4args", "--seed=1", "--count=3"), first[:3])
        self.assertNotEqual(generate("--type=OPEN4args", f"--seed={2**64 - 1}"), first)
        self.assertEqual(generate("--type=OPEN4args", "--count=0"), [])

    def test_options_choose_the_operations(self) -> None:
        call = ("--type=COMPOUND4args", "--count=50")
        self.assertEqual(
            operations(generate(*call, "--only=read,OP_WRITE", "--exclude=PUTROOTFH")),
            {"OP_SEQUENCE", "OP_PUTFH", "OP_READ", "OP_WRITE"},
        )
        self.assertEqual(operations(generate(*call, "--only=READ", "--any-compound")), {"OP_READ"})
        old = generate(*call, "--minor-version=0")
        self.assertEqual({line["value"]["minorversion"] for line in old}, {0})
        self.assertNotIn("OP_SEQUENCE", operations(old))
        every = operations(generate("--type=COMPOUND4args", "--every-arm"))
        self.assertLess({"OP_ACCESS", "OP_SETCLIENTID", "OP_REMOVEXATTR", "OP_ILLEGAL"}, every)

    def test_sizes_are_bounded(self) -> None:
        lines = generate("--type=WRITE4args", "--max-bytes=4K", "--count=20")
        self.assertTrue(1024 < max(len(line["value"]["data"]) // 2 for line in lines) <= 4096)
        lines = generate("--type=read_plus_res4", "--max-elements=0")
        self.assertEqual({len(line["value"]["rpr_contents"]) for line in lines}, {0})

    def test_damaged_messages_do_not_decode(self) -> None:
        for line in generate("--type=COMPOUND4args", "--damaged", "--count=20"):
            self.assertEqual(list(line), ["hex", "damage", "offset", "reason"])
            self.assertTrue(line["reason"].startswith(f"offset {line['offset']}"))
            result = nfsxdr("decode", "--type=COMPOUND4args", "--hex", "--json", "-", stdin=line["hex"])
            if line["damage"] == "padding":
                self.assertIn('"padding"', result.stdout)
            else:
                self.assertEqual(result.returncode, 1, line)

    def test_corpus_holds_the_same_bytes_and_keeps_other_files(self) -> None:
        with tempfile.TemporaryDirectory() as top:
            folder = Path(top, "new", "seeds")
            expected = {line["hex"] for line in generate("--type=OPEN4args")}
            self.assertEqual(generate("--type=OPEN4args", f"--corpus={folder}"), [])
            (folder / "mine").write_bytes(b"\xab")
            generate("--type=OPEN4args", f"--corpus={folder}")
            self.assertEqual({file.read_bytes().hex() for file in folder.iterdir()}, expected | {"ab"})
            result = nfsxdr("generate", "--type=OPEN4args", f"--corpus={folder / 'mine'}")
            self.assertEqual(result.returncode, 1)
            self.assertIn("mine", result.stderr)

    def test_scenarios_agree_with_a_client_written_here(self) -> None:
        for line in generate("--scenarios", "--count=60"):
            start = int(line["offset"])
            end = start + line["count"]
            wire = bytes.fromhex(line["hex"])
            status, eof, count = struct.unpack_from(">III", wire)
            at, landed = 12, b""
            for _ in range(count):
                is_hole, offset = struct.unpack_from(">IQ", wire, at)
                if is_hole:
                    (length,) = struct.unpack_from(">Q", wire, at + 12)
                    landed += bytes(max(0, min(offset + length, end) - max(offset, start)))
                    at += 20
                else:
                    (length,) = struct.unpack_from(">I", wire, at + 12)
                    landed += wire[at + 16 : at + 16 + length]
                    at += 16 + (length + 3) // 4 * 4
            self.assertEqual((status, at), (0, len(wire)))
            self.assertEqual((landed.hex(), bool(eof)), (line["landed"], line["eof"]))
            content = bytearray(len(landed))
            for extent in line["file"]["extents"]:
                for place, byte in enumerate(bytes.fromhex(extent["hex"]), int(extent["offset"]) - start):
                    if 0 <= place < len(content):
                        content[place] = byte
            self.assertEqual(content, landed)
            self.assertEqual(line["eof"], start + len(landed) >= int(line["file"]["size"]))

    def test_mistakes_are_named(self) -> None:
        call = "--type=COMPOUND4args"
        mistakes: list[tuple[list[str], str]] = [
            ([], "--type=NAME is missing"),
            (["--type=Compound4Args"], "did you mean COMPOUND4args"),
            ([call, "--seed=-1"], "--seed takes a number"),
            ([call, "--count=many"], "--count takes a number"),
            ([call, "--only=REED\x1b"], 'has the arm "REED\\x1b"'),
            ([call, "--only=SEEK", "--minor-version=1"], "does not run OP_SEEK"),
            ([call, "--minor-version=1", "--any-compound"], "excludes --any-compound"),
            (["--type=READ4args", "--minor-version=1"], "only for COMPOUND"),
            ([call, "--scenarios"], "--type excludes --scenarios"),
            ([call, "out.json"], "out.json"),
        ]
        for words, message in mistakes:
            result = nfsxdr("generate", *words)
            self.assertEqual((result.returncode, result.stdout), (2, ""), words)
            self.assertIn(message, result.stderr)


if __name__ == "__main__":
    unittest.main()
