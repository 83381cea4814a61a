"""Fails if Doxygen saw a public declaration without a comment, or anything internal.

Usage: reference_check.py XML_FOLDER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

SHOWN = ("compoundname", "basecompoundref", "templateparamlist", "type", "name", "argsstring")


def text_of(element: Element, *tags: str) -> str:
    parts = [part for tag in tags for part in element.findall(tag)]
    return " ".join("".join(part.itertext()) for part in parts).strip()


def comment_of(element: Element) -> str:
    return text_of(element, "briefdescription", "detaileddescription")


def needs_comment(element: Element, file: str) -> bool:
    is_obvious = re.search(r"^~|= ?(default|delete)$", text_of(element, "name", "argsstring"))
    # The RFCs explain the protocols' types, members and constants.
    is_the_rfcs = file.startswith("nfsxdr/proto/") and element.get("kind") != "function"
    return not is_obvious and not is_the_rfcs


def faults_of(element: Element, file: str, name: str) -> Iterator[str]:
    if needs_comment(element, file) and not comment_of(element):
        yield f"{file}: {name} has no comment"
    shown = text_of(element, *SHOWN, "initializer", "requiresclause")
    if leak := re.search(r"(?<!benchmark::)\binternal\b(::\w+)?", f"{name} {shown}"):
        yield (
            f"{file}: {name} shows {leak[0]}. Start its comment with `Internal.`, "
            "or add to STAND_INS in scripts/lib/reference_input.py"
        )


def faults_in(page: Element) -> Iterator[str]:
    is_type = page.get("kind") in ("class", "struct", "concept")
    scope = text_of(page, "compoundname") if is_type else ""
    for element in [page] * is_type + page.findall("sectiondef/memberdef"):
        location = element.find("location")
        file = location.get("file", "") if location is not None else ""
        name = "::".join(filter(None, [scope, text_of(element, "name")]))
        yield from faults_of(element, file, name)
        for value in element.findall("enumvalue"):
            # An enum's own comment may explain its values.
            if text_of(value, "name") not in comment_of(element):
                yield from faults_of(value, file, f"{name}::{text_of(value, 'name')}")


def main() -> None:
    files = sorted(Path(sys.argv[1]).glob("*.xml"))
    pages = [page for file in files for page in ElementTree.parse(file).findall("compounddef")]
    faults = sorted({fault for page in pages for fault in faults_in(page)})
    if faults or not pages:
        sys.exit("\n".join(faults) or "Doxygen found no declaration.")


if __name__ == "__main__":
    main()
