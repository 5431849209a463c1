"""Python."""

import posixpath

from ast_grep_py import SgNode

from bot.codemap.layout import Layout, folders_above, join
from bot.codemap.outline import Import, Outline, Reader, text_of

_KINDS = (
    *("function_definition", "class_definition"),
    *("import_statement", "import_from_statement", "future_import_statement"),
)
_CONDITIONAL = ("if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block")


def read(reader: Reader) -> Outline:
    _define_variables(reader, reader.root)
    for kind, node in reader.nodes(*_KINDS):
        if kind == "function_definition":
            reader.define(
                node, "method" if reader.enclosing_kind == "class" else "function", body=_colon(node)
            )
        elif kind == "class_definition":
            reader.define(node, "class", body=_colon(node))
            _define_variables(reader, node.field("body"))
        elif kind == "import_statement":
            for name in _names(node):
                reader.imports(node, name)
        else:
            reader.imports(node, text_of(node.field("module_name")) or "__future__", _names(node) or ("*",))
    reader.outline.definitions.sort(key=lambda definition: definition.line)
    return reader.outline


def _define_variables(reader: Reader, body: SgNode | None) -> None:
    """Records the variables of a module or a class, also those under `if` and `try`."""
    statements = body.children() if body else []
    while statements:
        statement = statements.pop()
        kind = statement.kind()
        if kind in _CONDITIONAL:
            statements += statement.children()
        elif kind == "type_alias_statement":
            name = statement.find(kind="identifier")
            reader.define(statement, "variable", name, statement.field("right"), encloses=False)
        elif kind == "expression_statement" and (assignment := statement.child(0)):
            target = assignment.field("left") if assignment.kind() == "assignment" else None
            if target is None:
                continue
            for name in target.children() if target.kind() == "pattern_list" else [target]:
                if name.kind() == "identifier":
                    reader.define(assignment, "variable", name, assignment.field("right"), encloses=False)


def _colon(node: SgNode) -> SgNode | None:
    """The colon that ends a signature. Comments can stand between it and the body."""
    return next((child for child in node.children() if child.kind() == ":"), None)


def _names(node: SgNode) -> tuple[str, ...]:
    return tuple(text_of(child.field("name") or child) for child in node.field_children("name"))


class PythonResolver:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        projects = [
            posixpath.dirname(path)
            for path in layout.manifests
            if path.endswith(("pyproject.toml", "setup.py", "setup.cfg"))
        ]
        self._roots = list(
            dict.fromkeys(
                join(folder, inner) for folder in ("", *sorted(projects)) for inner in ("", "src", "lib")
            )
        )
        self._found: dict[tuple[str, str], str | None] = {}

    def resolve(self, path: str, imported: Import) -> list[str]:
        name = imported.module.lstrip(".")
        if level := len(imported.module) - len(name):
            roots = list(folders_above(path))[level - 1 : level]
        else:
            # A script's own folder is searched, but a package's isn't.
            own = [folder for folder in folders_above(path) if not self._module(folder, "")]
            roots = [*own, *self._roots]
        for root in roots:
            module = self._module(root, name)
            inner = [self._module(root, f"{name}.{each}") or module for each in imported.names] or [module]
            if found := list(dict.fromkeys(filter(None, inner))):
                return found
        return []

    def _module(self, root: str, dotted: str) -> str | None:
        if (root, dotted) not in self._found:
            stem = join(root, *dotted.split("."))
            files = (f"{stem}.py", f"{stem}.pyi") if dotted else ()
            self._found[root, dotted] = self._layout.first((join(stem, "__init__.py"), *files))
        return self._found[root, dotted]
