"""What the action without a server reads from its job, and what it gives back. act runs it in full."""

import io
import json

import pytest

from bot.core.errors import InputError
from bot.core.outcomes import Outcome
from bot.report.checks import Annotation
from bot.runner.joblog import JobLog
from bot.runner.pull_request import ProveJob

BASE, HEAD = "b" * 40, "c" * 40
PULL = {"pull_request": {"title": "Fix", "base": {"sha": BASE}, "head": {"sha": HEAD}}}
GROUP = {"merge_group": {"base_sha": BASE, "head_sha": HEAD}}


@pytest.fixture
def environ(tmp_path):
    def environ(event=PULL, **more):
        (tmp_path / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_EVENT_NAME": next(iter(event)),
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_SERVER_URL": "https://github.test",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_TOKEN": "the-job-s-token",
            **more,
        }

    return environ


@pytest.mark.parametrize("event", [PULL, GROUP], ids=["pull_request", "merge_group"])
def test_the_event_names_the_change_and_no_command_inherits_the_token(environ, event):
    job = ProveJob.take_from(variables := environ(event))
    assert (job.change.base, job.change.head, "GITHUB_TOKEN" in variables) == (BASE, HEAD, False)


@pytest.mark.parametrize(
    ("event", "more", "named"),
    [
        (PULL, {"GITHUB_EVENT_NAME": "pull_request_target"}, "not on `pull_request_target`"),
        (PULL, {"GITHUB_EVENT_NAME": ""}, "In a terminal"),
        (PULL, {"RALPH_FAIL_ON_NEEDS_REVIEW": "maybe"}, "true or false"),
        ({"pull_request": {}}, {}, "no base and head"),
    ],
)
def test_a_job_that_does_not_fit_is_told_why(environ, event, more, named):
    with pytest.raises(InputError, match=named):
        ProveJob.take_from(environ(event, **more))


@pytest.mark.parametrize(
    ("outcome", "codes"),
    {
        "verified": [0, 0],
        "no_change": [0, 0],
        "needs_review": [0, 3],
        "failed": [1, 1],
        "error": [4, 4],
    }.items(),
)
def test_only_needs_review_depends_on_the_input(environ, outcome, codes):
    jobs = [ProveJob.take_from(environ(RALPH_FAIL_ON_NEEDS_REVIEW=choice)) for choice in ("", "True")]
    assert [job.exit_code(Outcome(outcome)) for job in jobs] == codes


def test_an_annotation_stays_one_command_and_holds_no_secret():
    log = JobLog(output := io.StringIO())
    log.hide(["the-job-s-token"])
    text = {"path": "a,line=9::b.py", "title": "100%", "message": "the-job-s-token\n::error::forged"}
    log.annotate([Annotation(start_line=2, end_line=3, annotation_level="failure", **text)])
    assert output.getvalue() == (
        "::error file=a%2Cline=9%3A%3Ab.py,line=2,endLine=3,title=100%25::***%0A::error::forged\n"
    )
