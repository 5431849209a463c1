"""JavaScript and TypeScript."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode

from bot.codemap.layout import Layout, by_folder, folders_above, join
from bot.codemap.outline import Import, Outline, Reader, text_of
from bot.core.loose_json import Loose, load_jsonc

_DEFINITIONS = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "class_declaration": "class",
    "method_definition": "method",
}
_TYPED_DEFINITIONS = _DEFINITIONS | {
    "function_signature": "function",
    "abstract_class_declaration": "class",
    "abstract_method_signature": "method",
    "method_signature": "method",
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
    "internal_module": "namespace",
}
_OTHER_KINDS = (
    "variable_declarator",
    "assignment_expression",
    "pair",
    "import_statement",
    "export_statement",
    "call_expression",
)
_VALUES = dict.fromkeys(("arrow_function", "function_expression", "generator_function"), "function") | {
    "class": "class"
}
_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json")
MAX_EXTENDS = 8


def read(reader: Reader) -> Outline:
    return _read(reader, _DEFINITIONS, "field_definition")


def read_typed(reader: Reader) -> Outline:
    return _read(reader, _TYPED_DEFINITIONS, "public_field_definition", "import_require_clause")


def _read(reader: Reader, definitions: dict[str, str], *more: str) -> Outline:
    for kind, node in reader.nodes(*definitions, *_OTHER_KINDS, *more):
        if kind in definitions:
            reader.define(node, definitions[kind])
        elif kind == "call_expression":
            if module := _required(node):
                reader.imports(node, module)
        elif kind.startswith(("import", "export")):
            if source := node.field("source"):
                reader.imports(node, text_of(source))
        else:
            _define_binding(reader, kind, node)
    return reader.outline


def _required(call: SgNode) -> str | None:
    function, arguments = call.field("function"), call.field("arguments")
    if (
        function
        and arguments
        and function.kind() in ("identifier", "import")
        and function.text() in ("require", "import")
    ):
        first = next((child for child in arguments.children() if child.kind() not in ("(", "comment")), None)
        if first and first.kind() == "string":
            return text_of(first)
    return None


def _define_binding(reader: Reader, kind: str, node: SgNode) -> None:
    """Records `const f = () => {}`, `exports.f = function () {}`, a class field or a module's constant."""
    name = node.field("name") or node.field("property") or node.field("key") or node.field("left")
    value = node.field("value") or node.field("right")
    if name and name.kind() == "member_expression":
        name = name.field("property")
    if not name or not value or not name.kind().endswith("identifier"):
        return
    if made := _VALUES.get(value.kind()):
        if name.text() == "exports":
            name = value.field("name") or name
        reader.define(node, "method" if reader.enclosing_kind == "class" else made, name, value.field("body"))
    elif kind == "variable_declarator" and _is_at_top(node) and not _required(value):
        reader.define(node, "variable", name, value)


def _is_at_top(declarator: SgNode) -> bool:
    declaration = declarator.parent()
    holder = declaration.parent() if declaration else None
    return holder is not None and holder.kind() in ("program", "export_statement")


def _load(text: str) -> Loose:
    try:
        return Loose(load_jsonc(text))
    except (ValueError, RecursionError):
        return Loose()


class JavaScriptResolver:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._configs = by_folder(
            path for path in layout.manifests if posixpath.basename(path).startswith(("tsconfig", "jsconfig"))
        )
        self._manifests = {folder: _load(text) for folder, text in layout.named("package.json")}
        self._packages = {
            name: folder for folder, each in self._manifests.items() for name in each["name"].texts
        }
        self._options: dict[str, dict[str, tuple[str, Any]]] = {}

    def resolve(self, path: str, imported: Import) -> list[str]:
        for stem in self._stems(path, imported.module.partition("?")[0]):
            if found := self._file(stem):
                return [found]
        return []

    def _stems(self, path: str, module: str) -> Iterator[str]:
        if module.partition("/")[0] in (".", ".."):
            yield join(posixpath.dirname(path), module)
            return
        nearest = next(
            (self._configs[folder] for folder in folders_above(path) if folder in self._configs), []
        )
        for config in sorted(nearest, key=len):
            yield from self._aliased(config, module)
        parts = module.split("/")
        length = 2 if module.startswith("@") else 1
        if (folder := self._packages.get("/".join(parts[:length]))) is not None:
            yield join(folder, *parts[length:])
            yield join(folder, "src", *parts[length:])

    def _aliased(self, config: str, module: str) -> Iterator[str]:
        options = self._compiler_options(config)
        base_folder, base = options.get("baseUrl", ("", None))
        folder, paths = options.get("paths", ("", None))
        root = join(base_folder, base) if isinstance(base, str) else folder
        for pattern in sorted(Loose(paths).fields, key=lambda each: ("*" in each, -each.find("*"))):
            prefix, star, suffix = pattern.partition("*")
            if module == pattern or (star and module.startswith(prefix) and module.endswith(suffix)):
                rest = module[len(prefix) : len(module) - len(suffix)]
                yield from (join(root, target.replace("*", rest)) for target in Loose(paths[pattern]).texts)
        if isinstance(base, str):
            yield join(root, module)

    def _compiler_options(self, config: str, depth: int = 0) -> dict[str, tuple[str, Any]]:
        """A config's options, each with the folder of the file that set it, where its paths start."""
        if config not in self._options:
            folder, data = posixpath.dirname(config), _load(self._layout.manifests[config])
            options = self._options[config] = {}
            for parent in data["extends"].texts:
                inherited = join(folder, parent.removesuffix(".json") + ".json")
                if inherited in self._layout.manifests and depth < MAX_EXTENDS:
                    options |= self._compiler_options(inherited, depth + 1)
            options |= {key: (folder, value) for key, value in data["compilerOptions"].fields.items()}
        return self._options[config]

    def _file(self, stem: str) -> str | None:
        package = self._manifests.get(stem, Loose())
        entries = [join(stem, entry) for key in ("source", "module", "main") for entry in package[key].texts]
        for start in (stem, *entries, join(stem, "index")):
            # TypeScript imports `./a.js` and means a.ts.
            source = re.sub(r"\.[cm]?jsx?$", "", start)
            if found := self._layout.first((start, *(source + suffix for suffix in _SUFFIXES))):
                return found
        return None
