"""Java."""

from collections import defaultdict

from bot.codemap.layout import Layout
from bot.codemap.outline import Import, Outline, Reader, text_of

_DEFINITIONS = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
    "method_declaration": "method",
    "constructor_declaration": "constructor",
    "enum_constant": "variable",
}
_FIELDS = ("field_declaration", "constant_declaration")


def read(reader: Reader) -> Outline:
    package = ""
    for kind, node in reader.nodes(*_DEFINITIONS, *_FIELDS, "import_declaration", "package_declaration"):
        if kind in _FIELDS:
            for each in node.field_children("declarator"):
                reader.define(node, "variable", each.field("name"), each.field("value"), encloses=False)
            continue
        if kind in _DEFINITIONS:
            reader.define(node, _DEFINITIONS[kind])
            continue
        name = ".".join(
            text_of(child) for child in node.children() if child.kind().endswith(("identifier", "asterisk"))
        )
        if kind == "package_declaration":
            package = name
        else:
            reader.imports(node, name)
    return reader.outline._replace(package=package)


class JavaResolver:
    def __init__(self, layout: Layout) -> None:
        self._files: dict[str, list[str]] = defaultdict(list)
        for path, outline in layout.outlines.items():
            if outline.package:
                types = [definition.name for definition in outline.definitions if not definition.scope]
                for name in ("*", *types):
                    self._files[f"{outline.package}.{name}"].append(path)

    def resolve(self, path: str, imported: Import) -> list[str]:
        """Finds the longest known prefix, since a static or nested import goes on past the class."""
        name = imported.module
        while name and name not in self._files:
            name = name.rpartition(".")[0]
        return self._files.get(name, [])
