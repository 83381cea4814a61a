"""Copies the public headers to a folder, in the form that Doxygen is to see.

Plain `//` comments become Doxygen's, and what a user may not call is left out. It finds the
declarations by their brackets, and so expects headers as clang-format leaves them.

Usage: reference_input.py FOLDER HEADER|PAGE...
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

PARTS = {
    "nfsxdr": "The usual header, and the version",
    "xdr": "Buffers, encoding and decoding",
    "rpc": "RPC",
    "proto": "The protocols' types",
    "nfs4": "Servers, clients and READ_PLUS",
    "session": "Sessions",
    "server": "Serving a file system",
    "remote": "The client",
    "tls": "TLS",
    "posix": "POSIX files and sockets",
    "pnfs": "pNFS",
    "rdma": "RPC-over-RDMA",
    "c": "The C API",
    "testing": "The test kit",
    "print": "Values as text",
    "schema": "Types at run time",
    "interop": "Adapters for Abseil",
}

# What is shown in place of an internal name that a public declaration has to use.
STAND_INS = [
    (r"internal::\w+(<\w+>)?(\.\.\.)? (\w+)(?=>\n)", r"class\2 \3"),  # a concept
    (r"typename internal::OpTraits<(\w+)>::Res\b", r"ResultOf<\1>"),
    (r"typename internal::\w+<\w+>::\w+|(?<=<)internal::\w+(?=>;)", "unspecified"),
    (r"internal::BasicCompoundServer<Program>", "CompoundServer"),
    (r"internal::BitNumber", "IntegerOrEnum"),
    (r"internal::CarrierOf<\w+>", "Carrier"),
    (r"internal::FunctionRef<[^>]*>", "Function"),
    (r"(concept \w+ =)[^;]*internal::[^;]*", r"\1 unspecified"),
    (r" = internal::[^;]*;", ";"),
    (r" : (private|public) [\w:]*(?<=internal)::[\w:]+(<.*>)? \{| : private \w+ \{", " {"),
    (r"NFSXDR_(NO)?INLINE |NFSXDR_COLD | NFSXDR_BORROWED|\[\[gnu::\w+\]\] ", ""),
]

# The members that xdrc repeats for each type are explained here, once. {} is the RFC's name.
GENERATED = [
    (r"Attributes\(const|Attributes& operator=", "Copies the values, as their setters would."),
    (r"Attributes\(\)", "Starts with no values."),
    (r"void Clear\(\)", "Drops every value."),
    (r"void Clear\(Attr", "Drops one value."),
    (r"const Fattr4\w+\* if_", "The attribute's value, or null if it has none."),
    (r"void set_", "Gives the attribute a value. Short strings and lists in it are copied."),
    (r".* kKnownAttributes", "All that Attributes can hold."),
    (r".* kGetOnlyAttributes", "The attributes that a client may not set."),
    (r".* kSetOnlyAttributes", "The attributes that a client may not get."),
    (r"constexpr bool IsDeclared", "Whether the protocol declares this value."),
    (r"std::string_view Name", "The RFC's name for the value; empty if it is not declared."),
    (r"\w+\(\)", "Has the discriminant 0 if that is valid, and else the first case's."),
    (r"explicit ", "Has the discriminant `which`, and its arm is zeroed."),
    (r".*\* if_", "Points to the arm {}; null if the discriminant selects another."),
    (r".*& emplace_", "Switches to this case, and returns its arm, zeroed."),
    (r"static ", "Makes this case. It copies `value`, and borrows what that does."),
    (r"\w+ \w+\(\) const", "The discriminant."),
]

LITERAL = re.compile(r""""(\\.|[^"\\])*"|'(\\.|[^'\\])'""")
SCOPE = re.compile(
    r"\s*(template <.*>\s*)?(typedef )?(namespace|class|struct|union|enum)\b[^(;]*\{$"
)
HIDDEN = re.compile(
    r"\s*(template <[^\n]*>\s*)?("
    r"namespace (\w+::)*internal\b|(struct|class) internal::|(struct|class) \w+;|extern template|"
    r"friend (class|struct)|static_assert|NFSXDR_OPAQUE|#(?!define)|#define \w+_H_$)"
)
# The body of a function or method that was declared, and explained, earlier.
DEFINED_APART = re.compile(r"(template <[^\n]*>\n)?[^(=]*::\w+\(")


@dataclass
class Declaration:
    comment: list[str]
    lines: list[str]
    follows_gap: bool

    @cached_property
    def code(self) -> str:
        """Without comments and constraints."""
        lines = [split_comment(line)[0] for line in self.lines]
        return "\n".join(line for line in lines if not re.match(r" +requires\b", line))

    @cached_property
    def name(self) -> str:
        code = re.sub(r"^ *template <.*>\n", "", self.code[:400])
        found = re.search(r"(operator\W+?|\w+)(?=\(| =|\{|\[\w*\];|;|,?$)", code)
        return found[1] if found else ""


def split_comment(line: str) -> tuple[str, str]:
    code, _, comment = f"  {line}".partition("  //")
    return code[2:].rstrip(), comment.removeprefix(" ")


def signature(code: str) -> str:
    """Cuts a function's initialisers and body off."""
    depth, has_parameters = 0, False
    for token in re.finditer(r"[(){]|\s: ", code):
        if token[0] in "()":
            depth += 1 if token[0] == "(" else -1
            has_parameters = True
        elif depth == 0 and has_parameters:
            return code[: token.start()].rstrip() + ";"
    return code


def declarations(lines: list[str]) -> Iterator[Declaration]:
    """Cuts the lines of one scope at the ends of its declarations."""
    current, depth = Declaration([], [], True), 0
    for line in lines:
        code, comment = split_comment(line)
        if not current.lines and not code:
            if not line:
                current = Declaration([], [], True)
            elif not re.match("NOLINT|clang-format|IWYU", comment):
                current.comment.append(comment)
            continue
        current.lines.append(line)
        bare = LITERAL.sub("", code)
        depth += sum(map(bare.count, "({")) - sum(map(bare.count, ")}"))
        is_directive = current.lines[0].startswith("#") and not code.endswith("\\")
        is_enumerator = len(current.lines) == 1 and code.endswith(",") and "<" not in code
        if is_directive or (depth == 0 and (code.endswith((";", "}", ":")) or is_enumerator)):
            yield current
            current = Declaration([], [], False)
    if current.lines:
        yield current


def for_doxygen(comment: list[str]) -> str:
    """Text stays text, but for `code` and indented lines."""
    text = "\n".join(comment)
    text = re.sub(r"(^  .*(\n|$))+", lambda block: f"\n```\n{block[0]}\n```\n", text, flags=re.M)
    pieces = re.split(r"(```.*?```|`[^`]*`)", text, flags=re.DOTALL)
    pieces[::2] = [re.sub(r"[\\@<>&#%$]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(f"/// {line}\n" for line in "".join(pieces).splitlines())


def inherited(head: str, header: str) -> list[str]:
    """The public members that a class gets from an internal base, here or in an included header."""
    names = re.search(r"class (\w+) : public internal::(\w+)", head)
    if not names:
        return []
    included = re.findall(r'#include "(\S+/internal/\S+)"', header)
    text = header + "".join(Path(path).read_text() for path in included)
    members = re.search(rf"class {names[2]} {{\n( public:\n.*?\n) \w+:", text, re.DOTALL)
    return members[1].replace(names[2], names[1]).splitlines() if members else []


def explain_generated(code: str, comment: list[str]) -> list[str]:
    texts = (text for pattern, text in GENERATED if re.match(pattern, code.lstrip()))
    return [next(texts, " ".join(comment)).format(" ".join(comment))]


def convert(lines: list[str], header: str, access: str = "public") -> Iterator[str]:
    shared = Declaration([], [], True)
    for each in declarations(lines):
        code = each.code
        if label := re.fullmatch(r" *(public|protected|private):", code):
            access = label[1]
            yield code + "\n"
            continue
        if each.comment or each.follows_gap:
            shared = each
        # A comment covers the overloads that follow it, and the declarations that it names.
        is_named = each.name in [shared.name, *re.findall(r"\w+", " ".join(shared.comment))]
        is_obvious = code.endswith(("= delete;", "= default;"))
        comment = shared.comment if each is shared or (is_named and not is_obvious) else []
        rows = code.split("\n")
        head_size = next((n for n, row in enumerate(rows) if row.endswith("{")), 0) + 1
        head = "\n".join(rows[:head_size])
        is_scope = SCOPE.match(head) is not None
        trailing = split_comment(each.lines[0 if is_scope else -1])[1]
        if not each.comment and trailing and not trailing.startswith(("NOLINT", "namespace")):
            comment = [trailing]
        if header.startswith("// Generated by") and not is_scope:
            comment = explain_generated(code, comment)
        if (
            access == "private"
            or (access == "protected" and "virtual" not in code)
            or HIDDEN.match(code)
            or (not is_scope and DEFINED_APART.match(code))
            or " ".join(comment).startswith("Internal.")
        ):
            continue
        shown = head if is_scope else signature(code)
        for pattern, stand_in in STAND_INS:
            shown = re.sub(pattern, stand_in, shown)
        yield for_doxygen(comment) + shown + "\n"
        if is_scope:
            body = each.lines[head_size:-1] + inherited(head, header)
            is_class = re.search(r"^ *class", head, re.MULTILINE)
            yield from convert(body, header, "private" if is_class else "public")
            yield rows[-1] + "\n"


def page_of(path: Path) -> str:
    """A header as a page of its own, among those of its folder."""
    header = re.sub(r"#ifdef __cplusplus\n.*\n#endif\n", "", path.read_text())
    # An alias of an internal template is shown as a class with that template's members.
    as_class = r"class \1 : public \2 {\n};"
    lines = re.sub(r"using (\w+) = (internal::Basic\w+)<.*>;", as_class, header).splitlines()
    summary = [line[3:] for line in lines[: next(n for n, s in enumerate(lines) if s[:2] != "//")]]
    summary = [line for line in summary if not re.match("Generated by|clang-format", line)]
    summary = list(takewhile(lambda line: not line.startswith("Internal."), summary))
    group = re.sub(r"\W", "_", str(path))
    text = "".join(convert(lines, header))
    # A group does not reach into a namespace, so it is opened inside each.
    opening, closing = f"/// @addtogroup {group}\n/// @{{\n\n", "/// @}\n"
    text, namespaces = re.subn(
        r"^(namespace .*\n)((?:.*\n)*?)(\}\n)(?=namespace |\Z)",
        rf"\1{opening}\2{closing}\3",
        text,
        flags=re.MULTILINE,
    )
    title = f"/// @defgroup {group} {path}\n/// @ingroup {path.parent.name}\n"
    return f"{title}{for_doxygen(summary)}\n{text if namespaces else opening + text + closing}"


def with_links(page: str) -> str:
    """Links each `Name` of a Markdown page. Doxygen fails on one that does not exist."""
    return re.sub(r"`((?:[A-Z][a-z]|k[A-Z])[\w:]*)`", r'@ref nfsxdr::\1 "\1"', page)


def refuse_public_declarations(path: Path) -> None:
    """An internal header has no page, so the reference would lack them."""
    header = path.read_text()
    for line in "".join(convert(header.splitlines(), header)).splitlines():
        if not re.match(r"namespace|\}|#|///|$", line) and "internal::" not in line:
            sys.exit(f"{path}: an internal header has a public declaration: {line}")


def main() -> None:
    folder = Path(sys.argv[1])
    for path in map(Path, sys.argv[2:]):
        if path.suffix == ".md":
            (folder / path.name).write_text(with_links(path.read_text()))
        elif "internal" in path.parts:
            refuse_public_declarations(path)
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(page_of(path))
    groups = [f"/// @defgroup {name} {title}\n\n" for name, title in PARTS.items()]
    (folder / "parts.h").write_text("".join(groups))


if __name__ == "__main__":
    main()
