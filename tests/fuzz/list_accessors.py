"""Prints a header that calls every accessor of the generated unions and of Attributes.

No input reaches these by decoding alone, and C++ cannot list them.

Usage: list_accessors.py GENERATED_HEADER...
"""

import re
import sys
from pathlib import Path

CLASS = re.compile(r"^class (\w+) \{$(.*?)^\};", re.MULTILINE | re.DOTALL)
DISCRIMINANT = re.compile(r"explicit \w+\(\w+ which\)\s*: (\w+)_\(which\)")
ARM_OR_FACTORY = re.compile(r"\* (if_\w+)\(\) const|static \w+ (\w+)\(const \w+& value\)")
SETTER = re.compile(r"void set_(\w+)\(const")


def print_union(name: str, body: str, discriminant: str) -> None:
    print(f"inline {name} Rebuilt(const {name}& value) {{")
    print(f"  const {name} blank(value.{discriminant}());")
    print(f"  {name} made = blank;")
    arm = ""
    for getter, factory in ARM_OR_FACTORY.findall(body):
        if getter:
            arm = getter
            print(f"  NFSXDR_REQUIRE(!blank.{arm}() == !value.{arm}());")
        else:
            print(f"  if (value.{arm}()) {{")
            print(f"    const auto other = {name}::{factory}(*value.{arm}());")
            print(f"    if (other.{discriminant}() == value.{discriminant}()) made = other;")
            print("  }")
    print("  return made;\n}")


def print_attributes(name: str, body: str) -> None:
    print(f"inline {name} Rebuilt(const {name}& value) {{\n  {name} made;")
    for attribute in SETTER.findall(body):
        print(f"  if (value.if_{attribute}()) made.set_{attribute}(*value.if_{attribute}());")
    print("  return made;\n}")


def main() -> None:
    print('#include "tests/support/require.h"')
    for path in sys.argv[1:]:
        print(f'#include "{path}"')
    print("namespace nfsxdr::testing {")
    for path in sys.argv[1:]:
        for name, body in CLASS.findall(Path(path).read_text()):
            if discriminant := DISCRIMINANT.search(body):
                print_union(name, body, discriminant[1])
            else:
                print_attributes(name, body)
    print("}")


if __name__ == "__main__":
    main()
