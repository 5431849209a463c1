"""Stacked pull requests that were opened from a terminal. No App tends them, so later commands do."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from pydantic import TypeAdapter

from bot.github.errors import Refused
from bot.local.account import GitHubAccount
from bot.publish.tasks import new_bases

Stack = Mapping[int, Sequence[int]]
"""For each pull request, those that it builds on."""


def remember(account: GitHubAccount, run_id: str, stack: Stack) -> None:
    if any(stack.values()):
        folder = account.state_folder("stacks")
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / run_id
        draft.write_bytes(TypeAdapter(Stack).dump_json(stack))
        draft.replace(draft.with_suffix(".json"))


async def retarget(account: GitHubAccount) -> list[str]:
    """Moves each pull request whose base has been merged, and gives a sentence for each."""
    moved = []
    for file in sorted(account.state_folder("stacks").glob("*.json")):
        async with account.connected() as repo:
            # Another process may be done with the file, and this token may not reach pull requests.
            with suppress(FileNotFoundError, Refused):
                stack: Stack = TypeAdapter(Stack).validate_json(file.read_bytes())
                pulls = [await repo.pulls.get(number) for number in stack]
                for number, base in new_bases(pulls, stack).items():
                    await repo.pulls.edit(number, base=base)
                    moved.append(f"The base of #{number} is merged, so it now targets `{base}`.")
                still_open = {pull.number for pull in pulls if pull.state == "open"}
                if not any(still_open.intersection(stack[number]) for number in still_open):
                    file.unlink()
    return moved
