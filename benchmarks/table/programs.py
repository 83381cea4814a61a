"""Starts the servers, makes the files, and times the client."""

import contextlib
import dataclasses
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from results import Sample

PROJECT = Path(__file__).resolve().parents[2]
# Where the programs are. Resolved now, since another build would move Bazel's link.
BIN = Path(os.environ.get("NFSXDR_BIN", PROJECT / "bazel-bin")).resolve()
EXT4_IMAGE = "ext4"


@dataclasses.dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def cpu_seconds(self) -> float:
        # The clock that clock_getcpuclockid() names; Python lacks that function.
        return time.clock_gettime(~self.pid << 3 | 2)


@contextlib.contextmanager
def our_server(root: Path, flags: list[str]) -> Iterator[Server]:
    command = [str(BIN / "nfsxdr/cli/nfsxdr"), "serve", f"--root={root}", "--port=0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        try:
            line = process.stdout.readline()
            if not line.startswith("listening on "):
                sys.exit("table: the server did not start")
            yield Server(process.pid, int(line.rpartition(":")[2]))
        finally:
            process.terminate()
            process.stdout.read()


@contextlib.contextmanager
def ganesha(root: Path) -> Iterator[Server | None]:
    """Yields None, having said why, if it cannot start."""
    script = 'source tests/interop/scenario_lib.sh; start_ganesha "$0"; echo $! $GANESHA_PORT; cat'
    with tempfile.TemporaryDirectory() as work, subprocess.Popen(
        ["bash", "-c", script, str(root)],
        cwd=PROJECT,
        env={**os.environ, "WORK": work},
        stdin=subprocess.PIPE,  # closing it ends the script, which stops the server
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout is not None
        if line := process.stdout.readline():
            yield Server(*map(int, line.split()))
        else:
            print("table: skipped:", Path(work, "skipped").read_text(), end="", file=sys.stderr)
            yield None


def make_file(root: Path, shape: str, size: int) -> Path:
    path = root / shape
    if shape == EXT4_IMAGE:
        path.touch()
        os.truncate(path, size)
        # The first of these that fits.
        for files in ("/usr/lib/gcc", "/usr/include", "/usr/include/linux"):
            command = ["/sbin/mkfs.ext4", "-qF", "-b", "4096", "-d", files, str(path)]
            if subprocess.run(command, capture_output=True).returncode == 0:
                return path
        sys.exit(f"table: mkfs.ext4 cannot make an image of {size} bytes")
    subprocess.run([BIN / "tests/support/make_shapes", root, str(size), shape], check=True)
    return path


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def read_into_cache(path: Path) -> None:
    buffer = bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fetch(server: Server, name: str, op: str, flags: list[str]) -> Sample:
    """Has the client read the file into memory."""
    command = [str(BIN / "nfsxdr/cli/nfsxdr"), "get", "--json", "--discard", f"--op={op}", *flags]
    command.append(f"nfs://127.0.0.1:{server.port}/{name}")
    before = server.cpu_seconds() + children_cpu_seconds()
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    cpu_seconds = server.cpu_seconds() + children_cpu_seconds() - before
    if report["op"] != op.upper():
        sys.exit(f"table: the client fell back to {report['op']} on {name}")
    return Sample(report["seconds"], cpu_seconds, report["wire_bytes"])
