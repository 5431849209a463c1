"""Every report, with hostile or endless text in each field that a user or an agent controls."""

import re

import pytest
from hypothesis import given, settings

from bot.core.critique import Critique, Point
from bot.core.outcomes import Outcome
from bot.core.proof import Block, Finding, Mutant, Step
from bot.core.tasks import TaskResult
from bot.core.write_up import WriteUp
from bot.report.checks import checks_for
from bot.report.commit import commit_message
from bot.report.ending import final_comment, job_summary
from bot.report.layout import size
from bot.report.pull_request import pull_request_body, pull_request_title, thread_reply
from bot.report.status import status_comment
from tests.support import reports
from tests.support.reports import CLOSES_AN_ISSUE, COMMIT, NOTIFIES, QUOTED_TAGS, Page, hostile_text

OWN_TAGS = QUOTED_TAGS | {"code", "a", "h3", "sub", "details", "summary"}


def filled_with(text, many=2, outcome=Outcome.NEEDS_REVIEW, **fields):
    findings = [
        Finding(message=text, test=f"{text}{n}", path=text, line=n, diff=f"{text}{n}") for n in range(many)
    ]
    steps = [
        Step(name=name, status=status, summary=text, fix=text, command=text, log=text, findings=findings)
        for name, status in [
            ("fails_before", "passed"),
            ("test", "failed"),
            ("lint", "needs_review"),
            ("build", "not_run"),
        ]
    ]
    names = [text] * many
    critique = Critique(
        done=False, reason=text, points=[Point(point=text, met=False, note=text, path=text)] * many
    ).but(concerns=names)
    mutants = [Mutant(line=1, text=text, survived=True)]
    blocks = [
        Block(
            path=text,
            start=n,
            end=n,
            added=n,
            evidence="run",
            needs_review=n % 3 < 2,
            note=text,
            mutants=mutants,
        )
        for n in range(many + 1)
    ]
    tasks = [
        TaskResult(
            id=str(n), title=text, reason=text, depends_on=["0"], status="ended", outcome=Outcome.FAILED
        )
        for n in range(many)
    ]
    proof = reports.proof(steps, fail_to_pass=names, flaky=names, failing_on_base=names, blocked_hosts=names)
    proof = proof.but(blocks=blocks)
    texts = dict.fromkeys(["reason", "fix", "log", "summary"], text)
    texts["write_up"] = WriteUp(title=text, description=f"Why:\n{text}")
    result = reports.result(
        outcome, proof=proof, critique=critique, tasks=tasks, replies={1: text}, **texts | fields
    )
    done = reports.verified(result=result, title=text, engine=text)
    return done, reports.running(attempt=2, tasks=tasks, last_feedback=text, last_critique=critique)


def all_markdown(done, live):
    waiting = done.model_copy(update={"state": "waiting", "wait": "approval"})
    return [
        *map(status_comment, (live, done)),
        *map(final_comment, (done, waiting)),
        pull_request_body(done),
        job_summary(done.result),
        thread_reply(done, 1),
        *(check.output.summary for check in checks_for(done, COMMIT)),
    ]


def assert_sound(markdown):
    page = Page(markdown)
    assert set(page.tags) <= OWN_TAGS
    assert (page.open, page.comments) == ([], [])
    assert all(link.startswith("https://github.com/acme/shop/") for link in page.links)
    assert not NOTIFIES.search(re.sub(r"#1[23]\b", "", page.live_text))
    assert not CLOSES_AN_ISSUE.search(markdown)


@pytest.mark.parametrize(
    "ending", [{}, {"outcome": Outcome.FAILED}, {"outcome": Outcome.BLOCKED, "reason_code": "question"}]
)
@settings(max_examples=30)
@given(text=hostile_text)
def test_hostile_text_stays_text(ending, text):
    done, live = filled_with(text, **ending)
    for markdown in all_markdown(done, live):
        assert_sound(markdown)
    message = commit_message(done, done.result.change.model_copy(update={"title": text}))
    assert not re.search(r"@\w|#(?!12\b)\d|/issues/\d|\[skip ci\]", f"{message} {pull_request_title(done)}")


@pytest.mark.parametrize(
    "text",
    ["😀" * 17_000, "<" * 17_000, "`" * 17_000, "```\n" * 5000, "@a " * 5000],
    ids=lambda text: ascii(text[:2]),
)
@pytest.mark.parametrize("outcome", [Outcome.VERIFIED, Outcome.FAILED])
def test_endless_text_fits_with_every_fence_and_fold_closed(text, outcome):
    done, live = filled_with(text, many=60, outcome=outcome)
    for markdown in all_markdown(done, live):
        assert size(markdown) <= 60_000
        assert_sound(markdown)
    assert len(pull_request_title(done)) <= 256
    assert "Next:" in final_comment(done)
    assert "Closes #12." in pull_request_body(done)
    for check in checks_for(done, COMMIT):
        assert len(check.output.title) <= 255
        assert len(check.output.annotations) <= 50
        assert all(
            size(note.title) <= 255 and size(note.message) < 64_000 for note in check.output.annotations
        )
