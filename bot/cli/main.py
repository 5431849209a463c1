"""The `ralph` command."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from bot.core.errors import Halt, InputError
from bot.core.outcomes import USAGE_EXIT_CODE, Outcome

if TYPE_CHECKING:
    import typer

SUBCOMMANDS = ["init", "doctor", "run", "ui", "config", "map", "serve", "work", "demo", "install"]
"""Each is a module in this package, with a function of the same name."""


def commands() -> "typer.Typer":
    import typer

    app = typer.Typer(
        help="Label an issue; get a draft pull request that comes with proof.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    for name in SUBCOMMANDS:
        app.command(name)(getattr(import_module(f"bot.cli.{name}"), name))
    return app


def _run() -> None:
    # What imports make lasts. Searching it for garbage, often and once more at the exit, costs a tenth of a
    # second.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # as on standard error, for a terminal without UTF-8
    commands()()


def main() -> None:
    try:
        _run()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(USAGE_EXIT_CODE)
    except Halt as halt:
        print(f"{halt}\n{halt.ending.log}".strip(), file=sys.stderr)
        sys.exit(halt.ending.outcome.exit_code)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(Outcome.ERROR.exit_code)
