"""Prints the programs' CPU time and peak memory at a usual size of input, and at ten times that."""

import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


def write_listing(path: Path, entries: int) -> None:
    """Writes a READDIR4resok whose entries have a size and a mode."""
    with path.open("wb") as out:
        out.write(bytes(8))
        for index in range(entries):
            out.write(struct.pack(">IQI12s", 1, 3 + index, 12, b"file%08d" % index))
            out.write(struct.pack(">4IQI", 2, 1 << 4, 1 << 1, 12, index, 0o644))
        out.write(struct.pack(">2I", 0, 1))


def write_specification(path: Path, structs: int) -> None:
    with path.open("w") as out:
        for index in range(structs):
            out.write(f"struct s{index} {{ hyper a; opaque b<64>; int c<>; bool d; }};\n")


def cost(command: list[str], output: Path) -> tuple[float, float]:
    """Returns CPU seconds and peak MiB. GNU time measures, as this process's size is inherited."""
    with output.open("wb") as out:
        run = subprocess.run(
            ["time", "--format=%U %S %M", *command], stdout=out, stderr=subprocess.PIPE, check=True
        )
    user, system, kib = map(float, run.stderr.split()[-3:])
    return user + system, kib / 1024


def main() -> None:
    nfsxdr, xdrc = (str(Path(path).absolute()) for path in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        wire, text, source = work / "wire", work / "json", work / "types.x"

        def decode(size: int) -> tuple[float, float]:
            write_listing(wire, size)
            return cost([nfsxdr, "decode", "--type=READDIR4resok", "--json", str(wire)], text)

        def encode(size: int) -> tuple[float, float]:
            decode(size)
            spent = cost([nfsxdr, "encode", "--type=READDIR4resok", str(text)], work / "again")
            if (work / "again").read_bytes() != wire.read_bytes():
                sys.exit("the bytes differ")
            return spent

        def compile_types(size: int) -> tuple[float, float]:
            write_specification(source, size)
            return cost([xdrc, f"--root={work}", str(source)], work / "said")

        rows: list[tuple[str, int, Callable[[int], tuple[float, float]]]] = [
            ("`nfsxdr decode --json`, READDIR entries", 20_000, decode),
            ("`nfsxdr encode`, READDIR entries", 20_000, encode),
            ("`xdrc`, structs", 2_000, compile_types),
        ]
        print("| Work | Size | CPU | Peak memory |\n|---|---|---|---|")
        for work_name, usual, measure in rows:
            for size in (usual, 10 * usual):
                seconds, mib = measure(size)
                label = work_name if size == usual else ""
                print(f"| {label} | {size:,} | {seconds:.2f} s | {mib:.0f} MiB |")


if __name__ == "__main__":
    main()
