"""Measures READ_PLUS against READ over TCP, and prints Markdown tables.

The defaults repeat a table that was posted for Linux in 2020, with more shapes. They take about two
hours, nearly all of it at 1 Gb/s.
"""

import argparse
import contextlib
import dataclasses
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import chart
import markdown_tables
import programs
import results
from programs import Server
from results import GANESHA, PLUS, PLUS_SENDFILE, PLUS_SKIPPING, READ, SENDFILE, Case

MIXED = [f"mixed-{kib}{first}" for kib in (4, 8, 16, 32, 256) for first in "dh"]
UNEVEN = ["rare-holes", "mostly-data", "mostly-hole"]
SHAPES = ["data", "hole", *MIXED, *UNEVEN, programs.EXT4_IMAGE]
# Each link's name in the results, and its bits per second.
LINKS = {"1g": ("1 Gb/s", 10**9), "10g": ("10 Gb/s", 10**10), "loopback": ("loopback", 0)}
CACHES = ["cached", "uncached"]


@dataclasses.dataclass(frozen=True)
class Variant:
    server: Server
    op: str
    holes: str = "fill"


def byte_count(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([KMG]?)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text} is not a size such as 4096, 64K, 256M or 2G")
    return int(match[1]) << {"": 0, "K": 10, "M": 20, "G": 30}[match[2]]


def some_of(choices: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose among {','.join(choices)}")
        return results.distinct(text.split(","))

    return parse


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/table", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--dir", type=Path, default="/var/tmp", help="where files are made, one at a time")
    add("--size", type=byte_count, default="2G", help="of each file (%(default)s)")
    add("--shapes", type=some_of(SHAPES), default=SHAPES, help=", ".join(SHAPES) + " (all)")
    add("--links", type=some_of(list(LINKS)), default="1g,loopback", help="1g, 10g, loopback")
    add("--caches", type=some_of(CACHES), default=CACHES, help="cached, uncached (both)")
    add("--rounds", type=int, default=3, help="how often each read is timed (%(default)s)")
    add(
        "--min-hole",
        type=lambda text: [byte_count(part) for part in text.split(",")],
        default=[],
        metavar="BYTES,...",
        help="also time READ_PLUS with each of these policies",
    )
    add("--server-flag", action="append", default=[], metavar="FLAG", help="for our server")
    add("--client-flag", action="append", default=[], metavar="FLAG", help="for the client")
    add("--no-ganesha", action="store_true", help="leave out the comparison with NFS-Ganesha")
    add("--svg", type=Path, metavar="FILE", help="draw the chart")
    add("--page", type=Path, metavar="FILE", help="rewrite the tables in this Markdown page")
    add("--save", type=Path, metavar="FILE", help="keep every sample as JSON, as the run goes")
    add("--load", type=Path, action="append", metavar="FILE", help="show saved runs; time nothing")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds is at least 1")
    for output in (options.svg, options.save):
        if output and not output.parent.is_dir():
            parser.error(f"{output.parent} is not a directory")
    if options.page and not options.page.is_file():
        parser.error(f"{options.page} is not a file")
    return options


@contextlib.contextmanager
def start_variants(
    root: Path, shape: str, link: str, options: argparse.Namespace
) -> Iterator[dict[str, Variant]]:
    with contextlib.ExitStack() as stack:

        def start(*flags: str) -> Server:
            common = [f"--pace={LINKS[link][1]}", *options.server_flag]
            return stack.enter_context(programs.our_server(root, [*common, *flags]))

        copying = start("--read=copy")
        sending = start("--read=sendfile")
        variants = {
            READ: Variant(copying, "read"),
            SENDFILE: Variant(sending, "read"),
            PLUS: Variant(copying, "read_plus"),
            PLUS_SENDFILE: Variant(sending, "read_plus"),
        }
        if shape in ("hole", programs.EXT4_IMAGE):
            variants[PLUS_SKIPPING] = Variant(copying, "read_plus", holes="skip")
        for size in options.min_hole:
            name = f"min-hole {markdown_tables.size(size)}"
            variants[name] = Variant(start(f"--min-hole={size}"), "read_plus")
        if shape == "data" and link == "loopback" and not options.no_ganesha:
            if peer := stack.enter_context(programs.ganesha(root)):
                variants[GANESHA] = Variant(peer, "read")
        yield variants


def time_case(
    path: Path, link: str, cache: str, variants: dict[str, Variant], options: argparse.Namespace
) -> Case:
    names = [name for name in variants if name != GANESHA or cache == "cached"]
    case = Case(path.name, options.size, LINKS[link][0], cache, {name: [] for name in names})
    print(f"table: {case.shape}, {case.link}, {cache}", file=sys.stderr)
    programs.evict(path)
    for turn in range(options.rounds):
        if cache == "cached":
            programs.read_into_cache(path)
        # The order rotates and reverses, so that neither drift nor a predecessor favours a variant.
        first = turn // 2 % len(names)
        for name in (names[first:] + names[:first])[:: -1 if turn % 2 else 1]:
            if cache == "uncached":
                programs.evict(path)
            variant = variants[name]
            flags = [f"--holes={variant.holes}", *options.client_flag]
            case.samples[name].append(programs.fetch(variant.server, path.name, variant.op, flags))
    return case


def measure(options: argparse.Namespace) -> list[Case]:
    cases = []
    with tempfile.TemporaryDirectory(prefix="nfsxdr-table-", dir=options.dir.resolve()) as root:
        for shape in options.shapes:
            path = programs.make_file(Path(root), shape, options.size)
            for link in options.links:
                with start_variants(path.parent, shape, link, options) as variants:
                    for cache in options.caches:
                        cases.append(time_case(path, link, cache, variants, options))
                        if options.save:
                            results.save(cases, options.save)
            path.unlink()
    return cases


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.load:
            cases = [case for path in options.load for case in results.load(path)]
        else:
            cases = measure(options)
        print(markdown_tables.render(cases), end="")
        if options.svg:
            options.svg.write_text(chart.render(cases), encoding="utf-8")
        if options.page:
            page = markdown_tables.put_in_page(options.page.read_text(encoding="utf-8"), cases)
            options.page.write_text(page, encoding="utf-8")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"table: {error}")
    except KeyboardInterrupt:
        sys.exit("table: interrupted")


if __name__ == "__main__":
    main()
