"""The `ralph` command."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from bot.cli.streams import outlasting_readers
from bot.core.errors import Halt, InputError
from bot.core.outcomes import USAGE_EXIT_CODE, Outcome
from bot.user_git import UserGitError

SUBCOMMANDS = [
    "prove",
    "run",
    "init",
    "doctor",
    "ui",
    "config",
    "trust",
    "map",
    "serve",
    "work",
    "demo",
    "install",
]
"""Each is a module in this package, with a function of the same name."""


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"Ralph {version('ralph-github-app')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def commands() -> typer.Typer:
    app = typer.Typer(
        help="Label an issue; get a draft pull request that comes with proof.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    for name in SUBCOMMANDS:
        app.command(name)(getattr(import_module(f"bot.cli.{name}"), name))
    return app


@outlasting_readers()
def main() -> None:
    atexit.register(gc.freeze)  # or Python's last collections of garbage would take a fifth of a second
    try:
        commands()()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(USAGE_EXIT_CODE)
    except UserGitError as error:
        print(f"Git failed: {error}", file=sys.stderr)
        sys.exit(Outcome.ERROR.exit_code)
    except Halt as halt:
        print(f"{halt}\n{halt.ending.log}".strip(), file=sys.stderr)
        sys.exit(halt.ending.outcome.exit_code)
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(Outcome.ERROR.exit_code)
