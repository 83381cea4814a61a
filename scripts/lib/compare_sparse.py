"""Like cmp for two files, but it skips what is a hole in both, so a huge sparse file is quick."""

import errno
import os
import sys
from collections.abc import Iterator

CHUNK = 1 << 20


def data_chunks(fd: int) -> Iterator[tuple[int, int]]:
    """Yields the offset and length of each piece of the file's data."""
    end = 0
    while True:
        try:
            begin = os.lseek(fd, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        end = os.lseek(fd, begin, os.SEEK_HOLE)
        for offset in range(begin, end, CHUNK):
            yield offset, min(CHUNK, end - offset)


def main(first_path: str, second_path: str) -> None:
    first, second = (os.open(path, os.O_RDONLY) for path in (first_path, second_path))
    if os.fstat(first).st_size != os.fstat(second).st_size:
        sys.exit(f"{first_path} and {second_path} differ in size")
    for fd in (first, second):
        for offset, length in data_chunks(fd):
            if os.pread(first, length, offset) != os.pread(second, length, offset):
                sys.exit(f"{first_path} and {second_path} differ in [{offset}, {offset + length})")


if __name__ == "__main__":
    main(*sys.argv[1:])
