#!/usr/bin/env python3
"""Writes the library as one hwpick.c and one hwpick.h, with hwpick.hpp for those who want it."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = ROOT / "include"
SRC = ROOT / "src"
DATA = ROOT / "data"
TEMPLATES = ROOT / "packaging" / "single-file"

LOCAL_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(.+?)"|<(hwpick.+?)>)')
# The command line looks this up in a plug-in, which is the user's code and not a copy's.
PLUGIN_ENTRY = re.compile(r"hwpick_plugin_v\d+")
# A macro that sends the calls of a function to an inline one.
QUICK_WAY = re.compile(r"^#define (hwpick_\w+)\(\.\.\.\) (\w+)\(__VA_ARGS__\)$", re.M)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def version() -> str:
    return str(re.findall(r'define HWPICK_VERSION "(.+)"', read(INCLUDE / "hwpick/common.h"))[0])


def catalog_bytes() -> str:
    """The same as cmake/catalog.cmake writes."""
    rows = "".join(
        re.sub(r"^hwpick-catalog [^\n]*|\n#[^\n]*", "", read(table))
        for table in sorted(DATA.glob("*.txt"))
    )
    rows = re.sub(r"\n+", "\n", re.sub(" +", " ", rows))
    return "".join(f"0x{byte:02x}," for byte in rows.encode()).replace("0x0a,", "0x0a,\n")


def depth_change(line: str) -> int:
    return bool(re.match(r"\s*#\s*if", line)) - bool(re.match(r"\s*#\s*endif", line))


def hide_declarations(lines: list[str]) -> list[str]:
    """Marks what a header declares after its last #include, which must keep its own visibility."""
    start = depth = 0
    waiting = True
    for number, line in enumerate(lines[:-1], 1):
        depth += depth_change(line)
        waiting = waiting or bool(re.match(r"\s*#\s*include", line))
        if waiting and depth == 1:
            start, waiting = number, False
    return [*lines[:start], "HWPICK__BEGIN_HIDDEN\n", *lines[start:-1], "HWPICK__END_HIDDEN\n",
            lines[-1]]


def place_in_order(path: Path) -> tuple[bool, str]:
    """<windows.h> makes macros of words such as `near`, so the files that need it come last."""
    return '"base/win32.h"' in read(path), path.as_posix()


class Joiner:
    """Puts the project's headers in place of their #include lines."""

    def __init__(self) -> None:
        # A header that has appeared only inside an #if is repeated, and its guard decides.
        self.always_included: set[Path] = set()

    def include(self, name: str, includer: Path, conditional: bool) -> str:
        if name == "catalog_tables.inc":
            return catalog_bytes()
        for folder in includer.parent, SRC, INCLUDE:
            if (folder / name).is_file():
                return self.expand((folder / name).resolve(), conditional)
        sys.exit(f"{includer}: cannot find {name}")

    def expand(self, path: Path, conditional: bool = False) -> str:
        if path in self.always_included:
            return ""
        guarded = path.suffix in (".h", ".hpp")
        if guarded and not conditional:
            self.always_included.add(path)
        lines = read(path).rstrip("\n").splitlines(keepends=True)
        lines[-1] += "\n"
        if guarded and SRC in path.parents:
            lines = hide_declarations(lines)
        parts = [f"/* ---- {path.relative_to(ROOT).as_posix()} ---- */\n"]
        depth = -1 if guarded else 0
        for line in lines:
            depth += depth_change(line)
            found = LOCAL_INCLUDE.match(line)
            if found:
                line = self.include(found[1] or found[2], path, conditional or depth > 0)
            parts.append(line)
        return "".join(parts)

    def sources(self, paths: list[Path]) -> str:
        """Each file's own macros end with it. Names that start with _ are the system's."""
        parts = []
        for path in sorted(paths, key=place_in_order):
            macros = sorted(set(re.findall(r"^#\s*define ([A-Za-z]\w*)", read(path), re.M)))
            parts.append(self.expand(path) + "".join(f"#undef {name}\n" for name in macros))
        return "\n".join(parts)


def names_in(code: str) -> set[str]:
    code = re.sub(r'''/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''', " ", code, flags=re.S)
    return set(re.findall(r"\bhwpick_\w+", code))


def renames(names: set[str]) -> str:
    return "\n".join(f"#define {name} HWPICK__PREFIXED({name})" for name in sorted(names))


def with_quick_ways(header: str) -> str:
    """Such a name is already the macro that prefixes it, so it becomes the inline function's.
    Its address may then be taken, which gcc -Og refuses if the inlining is forced."""
    for _, target in QUICK_WAY.findall(header):
        header = re.sub(rf"HWPICK_PRIVATE_INLINE( \w+ {target}\()", r"inline\1", header)
    return QUICK_WAY.sub(r"#undef \1\n#define \1 \2", header)


def without_quick_ways(header: str) -> str:
    """The library defines the functions themselves."""
    names = [name for name, _ in QUICK_WAY.findall(header)]
    return "".join(f"#undef {name}\n{renames({name})}\n" for name in names)


def public_names(header: str) -> set[str]:
    """Types are renamed too, or C++ would share the templates of two releases' layouts. Opaque
    handles have no layout and keep their names, so that users can declare them ahead."""
    tags = re.findall(r"typedef struct (\w+) \1;", header)
    opaque = {tag for tag in tags if f"struct {tag} {{" not in header}
    return {name for name in names_in(header) - opaque if not PLUGIN_ENTRY.fullmatch(name)}


def in_own_namespace(code: str) -> str:
    """Otherwise the linker keeps one copy's inline functions for both."""
    code = code.replace(
        "\nnamespace hwpick\n{", "\nnamespace hwpick\n{\ninline namespace HWPICK__PREFIXED(copy)\n{"
    )
    return code.replace("\n} // namespace hwpick\n", "\n}\n} // namespace hwpick\n")


def generate(prefix: str) -> dict[str, str]:
    joiner = Joiner()
    header = joiner.expand(INCLUDE / "hwpick.h")
    cpp = joiner.expand(INCLUDE / "hwpick.hpp")
    helper_files = list((SRC / "helper").rglob("*.c"))
    library = joiner.sources([path for path in SRC.rglob("*.c") if path not in helper_files])
    helper = joiner.sources(helper_files)
    fields = {
        "version": version(),
        "licence": "\n".join(f" * {line}".rstrip() for line in read(ROOT / "LICENSE").splitlines()),
        "prefix": prefix,
        "public_renames": renames(public_names(header)),
        "private_renames": renames(names_in(library + helper) - names_in(header)),
        "own_names": without_quick_ways(header),
        "header": with_quick_ways(header),
        "cpp": in_own_namespace(cpp),
        "library": library,
        "helper": helper,
    }
    texts = {path.stem: Template(read(path)).substitute(fields) for path in TEMPLATES.glob("*.in")}
    return {name: re.sub(r" +\n", "\n", text) for name, text in texts.items()}


def make_rule(target: Path) -> str:
    """Folders are listed too, since a new file changes its folder."""
    folders = INCLUDE, SRC, DATA, TEMPLATES
    inputs = sorted(path for folder in folders for path in (folder, *folder.rglob("*")))
    words = [re.sub(r"([ #])", r"\\\1", path.as_posix()) for path in (target, *inputs)]
    return f"{words[0]}: {' '.join(words[1:])}\n"


def symbol_prefix(text: str) -> str:
    if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} cannot start a name in C; try one like acme_")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write them")
    parser.add_argument("--prefix", type=symbol_prefix, default="", help="of every symbol")
    parser.add_argument("--depfile", type=Path, help="also write a rule for make or ninja here")
    parser.add_argument("--version", action="version", version=version())
    options = parser.parse_args()
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        for name, text in generate(options.prefix).items():
            (options.folder / name).write_bytes(text.encode())
        if options.depfile:
            options.depfile.write_bytes(make_rule(options.folder / "hwpick.c").encode())
    except OSError as error:
        sys.exit(f"{parser.prog}: {error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
