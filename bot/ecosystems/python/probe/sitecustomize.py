"""Python imports this at start-up, in the repository's own interpreter. It makes test runners report.

It is found through PYTHONPATH, so a command that drops that variable loses the report and nothing else.
"""

from importlib.machinery import SourceFileLoader

HERE = __file__.rpartition("/")[0]
# Under a name that is no file, or the probe would count against the repository's coverage threshold.
source = SourceFileLoader(__name__, __file__).get_data(f"{HERE}/import_hooks.py")
exec(compile(source, "<ralph>", "exec"), {"__name__": "import_hooks", "__file__": __file__})
