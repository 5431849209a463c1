"""`ralph trust`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def trust(
    revision: Annotated[
        str | None, Argument(help="A commit whose config to agree to. By default, the checkout's file.")
    ] = None,
    revoke: Annotated[bool, Option("--revoke", help="Take back all that was agreed for it.")] = False,
    cwd: Annotated[Path, Option("--cwd", "--repo", help="The checkout.")] = Path(),
) -> None:
    """Agree to the settings of a checkout's config that reach beyond the sandbox."""
    from bot.core.config import CONFIG_PATH
    from bot.core.errors import InputError
    from bot.local import consent
    from bot.local.request import find_checkout, load_config
    from bot.user_git import ask_git

    checkout = find_checkout(cwd)
    if revoke:
        consent.revoke(checkout)
        print("Nothing is agreed for this checkout any more.")
        return
    if revision and not ask_git(
        checkout, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
    ):
        raise InputError(f"There is no branch or commit {revision!r}. Check the name, or fetch it.")
    if settings := consent.trust(checkout, load_config(checkout, revision)):
        print(f"Agreed, for this checkout and until they change:\n{consent.described(settings)}")
    else:
        print(f"No setting in {CONFIG_PATH} needs your agreement.")
