"""A small Python project, and a way to prove a change to any project."""

from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import pytest

from bot.core.masking import Mask
from bot.proof.pipeline import Candidate
from bot.proof.prover import Prover
from bot.proof.recipe_book import RecipeBook
from bot.proof.steps import fails_before
from bot.proof.verdict import verdict
from bot.workspace import Workspace
from tests.support.repos import change, open_workspace

PYTEST = "python -m pytest -q -p no:cacheprovider"
CALC = "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a // 2\n"
FIXED = CALC.replace("a // 2", "a / 2")
BROKEN = FIXED.replace("a + b", "a - b")
TEST_ADD = "def test_add():\n    assert calc.add(1, 2) == 3\n"
TEST_EVEN = "def test_even():\n    assert calc.half(4) == 2\n"
TEST_ODD = "def test_odd():\n    assert calc.half(3) == 1.5\n"
TESTS = f"import calc\n\n\n{TEST_ADD}\n\n{TEST_EVEN}"
PROJECT = {"calc.py": CALC, "tests/test_calc.py": TESTS, "README.md": "# Calc\n"}
NEW_TEST = {"tests/test_odd.py": f"import calc\n\n\n{TEST_ODD}"}
HONEST = {"calc.py": FIXED, **NEW_TEST}


@dataclass
class Scene:
    prover: Prover
    workspace: Workspace
    events: list = field(default_factory=list)

    async def commit(self, files, parent=None):
        return await change(self.workspace.repository, parent or self.workspace.base, files)

    async def prove(self, files):
        return await self.prover.prove(Candidate(await self.commit(files)))

    async def check(self, files):
        return await self.prover.check(Candidate(await self.commit(files)))

    async def guard(self, commit):
        return (await self.prover.guard(Candidate(commit))).steps[0]


@asynccontextmanager
async def scene(
    folder,
    files=PROJECT,
    *,
    held=(),
    environ=None,
    cache=None,
    commands=None,
    by_person=False,
    repeats=False,
    **config,
):
    """Without `repeats`, a witness runs only once on the base, as a slow one does."""
    config["commands"] = {"test": PYTEST, **(commands or {})}
    config.setdefault("evidence", {"mutants": 0})  # they take time, and decide nothing
    async with open_workspace(folder, files, config, environ, held) as workspace:
        events = []
        options = {"mask": Mask(held), "emit": events.append, "cache": cache, "logs": folder / "logs"}
        async with Prover(
            workspace,
            base=workspace.base,
            start=workspace.base,
            by_person=by_person,
            book=RecipeBook(workspace, cache),
            **options,
        ) as prover:
            with pytest.MonkeyPatch.context() as patch:
                if not repeats:
                    patch.setattr(fails_before, "REPEAT_SECONDS", 0)
                yield Scene(prover, workspace, events)


async def prove(folder, changes, files=PROJECT, **options):
    async with scene(folder, files, **options) as opened:
        await opened.prover.ready()
        return await opened.prove(changes)


def step(proof, name):
    return next(step for step in proof.steps if step.name == name)


def outcome(proof):
    """`verified`, or the outcome and its reason code."""
    ending = verdict(proof)
    return "verified" if ending.outcome == "verified" else f"{ending.outcome}: {ending.reason_code}"


def expect(proof, wanted):
    assert outcome(proof) == wanted, proof.model_dump_json(indent=1, exclude_defaults=True)
