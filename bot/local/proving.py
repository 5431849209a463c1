"""Makes the request and the order of `ralph prove`."""

import asyncio
from pathlib import Path

from bot.core.config import Config
from bot.core.errors import InputError
from bot.core.goals import GivenChange, ProveOnly
from bot.core.order import Brief, Order
from bot.core.tasks import Task
from bot.core.text import count
from bot.local.request import LocalRequest, brief_of, load_config
from bot.local.revisions import Revisions, Span
from bot.workspace.repository import EMPTY_TREE, NO_OBJECT, Repository


def proof_request(
    checkout: Path, revisions: str | None, overrides: Config, *, each: bool, text: str | None, refactor: bool
) -> LocalRequest:
    """A request whose goal still has `NO_OBJECT` for the commits that `proof_order` has to make."""
    history = Revisions(checkout)
    spans = history.spans(revisions, each=each)
    if overrides.critique.enabled and text is None and not any(spans[-1].messages):
        raise InputError(
            "The critic needs to know what the change is for, and uncommitted work has no message. "
            + ("Commit it first." if each else "Give --request TEXT.")
        )
    changes = [
        GivenChange(
            task=_task(span, text),
            base=span.base,
            head=span.head,
            config=load_config(checkout, span.base).overlaid(overrides),
        )
        for span in spans
    ]
    brief = Brief(title=changes[0].task.title, body=changes[0].task.description)
    return LocalRequest(
        checkout=checkout,
        config=changes[0].config,
        overrides=overrides,
        brief=brief if len(changes) == 1 else Brief(title=f"Each commit of {revisions or 'the branch'}"),
        revision="HEAD" if spans[-1].head == NO_OBJECT else spans[-1].head,
        goal=ProveOnly(changes=changes, refactor=refactor),
        notices=history.left_out(revisions, spans[-1]) if revisions else [],
    )


async def proof_order(order: Order, goal: ProveOnly, checkout: Path, repository: Repository) -> Order:
    """Copies the goal's commits into the repository, and makes those that the checkout doesn't have."""
    for commit in dict.fromkeys(end for change in goal.changes for end in (change.base, change.head)):
        if commit not in (NO_OBJECT, order.start):
            await repository.take(commit)
    changes = []
    for change in goal.changes:
        if change.base == NO_OBJECT:
            change = change.but(base=await repository.commit(EMPTY_TREE, [], "No files"))
        if change.head == NO_OBJECT:
            tree = await asyncio.to_thread(Revisions(checkout).tree_on_disk, repository.folder / "objects")
            change = change.but(head=await repository.commit(tree, [order.start], "Uncommitted work"))
        changes.append(change)
    base, head = changes[0].base, changes[-1].head
    if len(changes) == 1 and await repository.tree_of(base) == await repository.tree_of(head):
        raise InputError(f"The change is empty: every file is as in {base:.7}. Name another commit or range.")
    return order.but(goal=goal.but(changes=changes), base=base, start=head)


def _task(span: Span, text: str | None) -> Task:
    """Describes the change by `text`, or else by its commit messages."""
    is_uncommitted, messages = span.head == NO_OBJECT, "\n\n".join(span.messages)
    if text is not None or (len(span.messages) == 1 and messages and not is_uncommitted):
        brief = brief_of(messages if text is None else text)
    elif span.messages:
        more = " and uncommitted work" if is_uncommitted else ""
        brief = Brief(title=count(len(span.messages), "commit") + more, body=messages)
    else:
        brief = Brief(title="Uncommitted work")
    return Task(
        id="uncommitted" if is_uncommitted else span.head[:10], title=brief.title, description=brief.body
    )
