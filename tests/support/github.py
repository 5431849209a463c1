"""The stand-in GitHub as a fixture, tied to GitHub's OpenAPI description."""

from contextlib import asynccontextmanager

import pytest

from bot.demo.github import StandIn
from tests.support.openapi import description, exchange_problems, webhook_problems


@asynccontextmanager
async def checked_github(folder, manifest=None, problems=None):
    """A started stand-in that fails at its end if a request, response or webhook was unlike GitHub's."""
    description()
    problems = [] if problems is None else problems
    async with StandIn(folder, manifest) as github:
        github.observers.append(
            lambda exchange, response: problems.extend(exchange_problems(exchange, response))
        )
        yield github
    problems += [problem for webhook in github.webhooks.sent for problem in webhook_problems(webhook)]
    if problems:
        pytest.fail(
            "\n".join(["Unlike GitHub's OpenAPI description:", *dict.fromkeys(problems)]), pytrace=False
        )


@pytest.fixture
def openapi_problems():
    """What `github` has found so far. A test that sends a bad request on purpose checks and clears it."""
    return []


@pytest.fixture
async def github(tmp_path_factory, openapi_problems):
    async with checked_github(tmp_path_factory.mktemp("github"), problems=openapi_problems) as github:
        yield github
