"""Go."""

import re

from bot.codemap.layout import Layout, by_folder, join
from bot.codemap.outline import Import, Outline, Reader, text_of

_KINDS = (
    "function_declaration",
    "method_declaration",
    "method_elem",
    "type_spec",
    "type_alias",
    "const_spec",
    "var_spec",
    "import_spec",
)


def read(reader: Reader) -> Outline:
    for kind, node in reader.nodes(*_KINDS):
        if kind == "import_spec":
            reader.imports(node, text_of(node.field("path")))
        elif kind == "function_declaration":
            reader.define(node, "function")
        elif kind.startswith("method"):
            receiver = node.field("receiver")
            reader.define(node, "method", scope=text_of(receiver and receiver.find(kind="type_identifier")))
        elif kind.startswith("type"):
            shape = node.field("type")
            has_members = shape and shape.kind() in ("struct_type", "interface_type")
            reader.define(node, "type", body=shape.child(1) if shape and has_members else None)
        elif not reader.scope:
            for name in node.field_children("name"):
                if name.kind() == "identifier":
                    reader.define(node, "variable", name, node.field("value"), encloses=False)
    return reader.outline


class GoResolver:
    """Resolves an import to all the files of its package but the tests."""

    def __init__(self, layout: Layout) -> None:
        self._packages = by_folder(
            path for path in layout.paths if path.endswith(".go") and not path.endswith("_test.go")
        )
        declared = (
            (re.search(r'(?m)^module\s+"?([^\s"]+)', text), folder) for folder, text in layout.named("go.mod")
        )
        self._modules = sorted(((found[1], folder) for found, folder in declared if found), reverse=True)

    def resolve(self, path: str, imported: Import) -> list[str]:
        for module, folder in self._modules:
            if f"{imported.module}/".startswith(f"{module}/"):
                return self._packages.get(join(folder, imported.module[len(module) + 1 :]), [])
        return []
