"""Finds the imports and directives that look inert, but change what the other lines of their file do."""

import re

from bot.proof.evidence.pieces import EditedFile, LineSpan
from bot.proof.evidence.syntax import ParsedSource


def rebound_names(file: EditedFile) -> list[str]:
    """The names in use to which the change's imports give another meaning, or leave none."""
    before, after = file.before, file.after
    old, new = _origins(before), _origins(after)
    exported = {each.name for each in before.imports if each.is_exported}

    def is_global(name: str) -> bool:
        return any(each.function is None for each in after.definitions(name))

    def is_rebound(name: str) -> bool:
        if name not in old:  # it may hide a built-in name or one of the file's own
            is_in_use = bool(before.uses(name) and after.uses(name))
            return is_in_use and (not before.definitions(name) or is_global(name))
        if name not in new and after.definitions(name):
            return False
        return name in exported or bool(after.uses(name))

    return [name for name in sorted(old | new) if old.get(name) != new.get(name) and is_rebound(name)]


def _origins(source: ParsedSource) -> dict[str, set[str]]:
    origins: dict[str, set[str]] = {}
    for each in source.imports:
        origins.setdefault(each.name, set()).add(each.origin)
    return origins


def changed_directives(file: EditedFile) -> set[str]:
    """Those that an old file gains or loses. In a new file, there was no other behaviour before."""
    return directives_in(file, file.old) ^ directives_in(file, file.new) if file.old else set()


def directives_in(file: EditedFile, text: str) -> set[str]:
    pattern = rf"(?m)^[ \t\ufeff]*(?:import )?({file.after.rules.acts_unnamed})"
    return {re.sub(r"""[\s"']""", "", found) for found in re.findall(pattern, text)}


def is_one_a_line(span: LineSpan) -> bool:
    """Whether each new line is a whole import or blank, so that any of them can go alone."""
    source = span.file.after
    single = {node.range().start.line for node in source.import_nodes if "\n" not in node.text()}
    return all(line in single or not source.lines[line].strip() for line in span.new)
