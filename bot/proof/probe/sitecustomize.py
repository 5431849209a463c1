"""Python imports this at start-up, in the repository's own interpreter. It makes test runners report.

It is found through PYTHONPATH, so a command that drops that variable loses the report and nothing else.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

HERE = os.path.dirname(os.path.abspath(__file__))
HOOKS = {"_pytest.config": "ralph_pytest", "unittest.runner": "ralph_unittest"}


class AfterImport:
    """Hands a runner's module to its hook. Importing runners here would slow down every process."""

    def find_spec(self, name, path=None, target=None):
        if name not in HOOKS:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None:
            spec.loader = Hooked(spec.loader, HOOKS[name])
        return spec


class Hooked:
    def __init__(self, loader, hook):
        self._loader = loader
        self._hook = hook

    def __getattr__(self, name):
        return getattr(self._loader, name)

    def exec_module(self, module):
        self._loader.exec_module(module)
        if HERE not in sys.path:
            sys.path.append(HERE)
        __import__(self._hook).attach(module)


sys.meta_path.insert(0, AfterImport())

# The interpreter or the repository may have a module of this name too.
shadowed = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
if shadowed is not None:
    shadowed.loader.exec_module(module_from_spec(shadowed))
