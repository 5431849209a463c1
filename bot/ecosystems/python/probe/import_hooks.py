"""Waits for pytest, unittest or tox to be imported, and then attaches the probe to it."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False  # importing `typing` would slow down every process
if TYPE_CHECKING:
    from typing import Any

HERE = __file__.rpartition("/")[0]
HOOKS = {
    "_pytest.config": "ralph_probe.for_pytest",
    "unittest.runner": "ralph_probe.for_unittest",
    "tox": "ralph_probe.for_tox",
}


class AfterImport:
    """Hands a runner's module to its hook."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.startswith("ralph_probe") and (own := PathFinder.find_spec(name, path or [HERE])):
            own.loader = Unmeasured(name, str(own.origin))
            return own
        if name not in HOOKS:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None:
            spec.loader = Hooked(spec.loader, HOOKS[name])
        return spec  # type: ignore[no-any-return]


class Unmeasured(SourceFileLoader):
    """Keeps a module out of coverage reports."""

    def get_code(self, fullname: str) -> Any:
        return compile(self.get_data(self.path), "<ralph>", "exec")


class Hooked:
    def __init__(self, loader: Any, hook: str) -> None:
        self._loader = loader
        self._hook = hook

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        self._loader.exec_module(module)
        import_module(self._hook).attach(module)


sys.meta_path.insert(0, AfterImport())

# The interpreter or the repository may have a module of this name too.
shadowed = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
if shadowed and shadowed.loader:
    shadowed.loader.exec_module(import_module("importlib.util").module_from_spec(shadowed))
