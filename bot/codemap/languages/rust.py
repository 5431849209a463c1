"""Rust."""

import posixpath
import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from bot.codemap.layout import Layout, folders_above, join
from bot.codemap.outline import Import, Outline, Reader, text_of

_DEFINITIONS = {
    "struct_item": "struct",
    "enum_item": "enum",
    "union_item": "union",
    "trait_item": "trait",
    "type_item": "type",
}
_FUNCTIONS = ("function_item", "function_signature_item")
_OTHER_KINDS = ("const_item", "static_item", "macro_definition", "impl_item", "mod_item", "use_declaration")
_TARGET_FOLDERS = ("bin", "tests", "examples", "benches")


def read(reader: Reader) -> Outline:
    for kind, node in reader.nodes(*_DEFINITIONS, *_FUNCTIONS, *_OTHER_KINDS):
        if kind in _DEFINITIONS:
            reader.define(node, _DEFINITIONS[kind])
        elif kind in _FUNCTIONS:
            reader.define(node, "method" if reader.enclosing_kind in ("impl", "trait") else "function")
        elif kind == "macro_definition":
            reader.define(node, "macro", body=node.child(2))
        elif kind == "impl_item":
            target = node.field("type")
            reader.enter(node, text_of((target and target.find(kind="type_identifier")) or target), "impl")
        elif kind == "mod_item" and node.field("body"):
            reader.define(node, "module")
        elif kind == "mod_item":
            reader.imports(node, _from_file(reader, ["self", text_of(node.field("name"))]))
        elif kind == "use_declaration":
            for parts in _paths(node.field("argument")):
                reader.imports(node, _from_file(reader, parts))
        else:
            reader.define(node, "variable", body=node.field("value"))
    return reader.outline


def _paths(tree: SgNode | None) -> Iterator[list[str]]:
    """Each path in a `use`, with its braces multiplied out."""
    pending: list[tuple[list[str], SgNode | None]] = [([], tree)]
    while pending:
        prefix, node = pending.pop()
        if node is None or not node.is_named() or node.kind().endswith("comment"):
            continue
        if node.kind() == "use_list":
            pending += [(prefix, child) for child in reversed(node.children())]
        elif node.kind() == "scoped_use_list":
            pending.append(([*prefix, *text_of(node.field("path")).split("::")][:32], node.field("list")))
        else:
            named = node.field("path") if node.kind() == "use_as_clause" else node
            parts = [*prefix, *text_of(named).split("::")]
            yield [part for index, part in enumerate(parts) if part and (part != "self" or not index)]


def _from_file(reader: Reader, parts: list[str]) -> str:
    """Rewrites `self` and `super` inside `mod tests { }` and the like as the file itself would say them."""
    modules = reader.scope_of("module")
    if modules and parts[:1] in (["self"], ["super"]):
        parts = parts[1:] if parts[0] == "self" else parts
        while modules and parts[:1] == ["super"]:
            modules, parts = modules[:-1], parts[1:]
        parts = parts if parts[:1] == ["super"] else ["self", *modules, *parts]
    return "::".join(parts)


class RustResolver:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._crates = {
            name.replace("-", "_"): join(folder, "src")
            for folder, text in layout.named("Cargo.toml")
            for name in re.findall(r'(?m)^\[(?:package|lib)\](?:\n(?!\[).*)*?\nname\s*=\s*"([^"]+)"', text)
        }

    def resolve(self, path: str, imported: Import) -> list[str]:
        first, *parts = imported.module.split("::")
        here = self._folder_of(path)
        if first == "crate":
            here = self._crate_root(path)
        elif first in self._crates:
            here = self._crates[first]
        elif first == "super":
            parts.insert(0, first)
        elif first != "self":
            if not self._file(join(here, first)):
                return []
            parts.insert(0, first)
        found = path if first == "self" else self._file(here) or self._root_file(here)
        for part in parts:
            here = posixpath.dirname(here) if part == "super" else join(here, part)
            found = self._file(here) or (self._root_file(here) if part == "super" else found)
        return [found] if found else []

    def _folder_of(self, path: str) -> str:
        """The folder that holds the submodules of a file."""
        folder, name = posixpath.split(path)
        is_root = name in ("mod.rs", "lib.rs", "main.rs") or self._is_target_folder(folder)
        return folder if is_root else path.removesuffix(".rs")

    def _is_target_folder(self, folder: str) -> bool:
        parent, name = posixpath.split(folder)
        return name in _TARGET_FOLDERS and (name == "bin" or join(parent, "Cargo.toml") in self._layout.paths)

    def _crate_root(self, path: str) -> str:
        roots = (
            folder
            for folder in folders_above(path)
            if self._root_file(folder) or self._is_target_folder(folder)
        )
        return next(roots, "")

    def _file(self, module: str) -> str | None:
        return self._layout.first((f"{module}.rs", join(module, "mod.rs")))

    def _root_file(self, folder: str) -> str | None:
        return self._layout.first((join(folder, "lib.rs"), join(folder, "main.rs")))
