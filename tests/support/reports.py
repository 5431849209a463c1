"""Reports of typical runs, and GitHub's own Markdown parser to read what is made of them."""

import re
from html.parser import HTMLParser

import cmarkgfm
from hypothesis import strategies as st

from bot.core.changes import Change
from bot.core.critique import Critique, Point
from bot.core.events import Progress
from bot.core.outcomes import Outcome
from bot.core.proof import Finding, Proof, Step
from bot.core.result import RunResult
from bot.core.spend import Spend
from bot.core.tasks import TaskResult, TaskState
from bot.report.model import Report

BASE, TREE, COMMIT = "b" * 40, "7" * 40, "c" * 40
NEW_TEST = "tests/test_cart.py::test_discount_before_tax"
SPEND = Spend(calls=4, usd=0.42, input_tokens=184_200, output_tokens=6_900)

CRITIQUE = Critique(
    done=True,
    reason="The discount is now taken off first.",
    points=[
        Point(
            point="Tax is charged on the discounted price",
            met=True,
            note="Reordered.",
            path="cart.py",
            line=9,
        ),
        Point(point="Totals are rounded once", met=True),
    ],
)
STEPS = [
    Step(name="guards", status="passed", summary="No secret, conflict marker or protected path."),
    Step(name="test", status="passed", summary="14 passed.", command="pytest"),
    Step(name="lint", status="not_run", summary="No command was found.", fix="Set `commands.lint`."),
    Step(name="fails_before", status="passed", summary="1 test fails on the base and passes now."),
    Step(name="base_tests", status="passed", summary="All 13 still pass."),
    Step(name="canary", status="passed", summary="A planted failure was reported."),
]
EDITED_TEST = Step(
    name="base_tests",
    status="needs_review",
    summary="1 test was edited to match.",
    findings=[
        Finding(
            message="Its old version fails.",
            level="warning",
            test="test_total",
            path="tests/test_cart.py",
            line=4,
            diff="@@ -4 +4 @@\n-    assert total(cart) == 110\n+    assert total(cart) == 108",
        )
    ],
)
FAILED_TESTS = Step(
    name="test",
    status="failed",
    summary="1 failed, 13 passed.",
    command="pytest",
    findings=[
        Finding(message="assert 110 == 108", level="failure", test=NEW_TEST, path="tests/test_cart.py")
    ],
    log="E   assert 110 == 108\n1 failed, 13 passed in 0.04s",
)
PLAN = [
    TaskState(id="table", title="Add the order table", status="ended", outcome=Outcome.VERIFIED),
    TaskState(id="api", title="Add the order API", depends_on=["table"], status="running", attempts=2),
    TaskState(id="page", title="Add the order page", depends_on=["api"]),
]

PIECES = [
    *"\\`*_[]()<>|~#@&!$:-+=.\"' \n\t",
    *["```", "~~~", "``", "\r\n", "\n\n", "    ", "1. ", "- [x] ", "> ", "---", "===", "| a | b |\n|-|-|"],
    *[
        "@name",
        "@acme/team",
        "fixes #7",
        "Closes: acme/shop#7",
        "resolved GH-7",
        "fixes ",
        "#7",
        "a@example.com",
    ],
    *[
        "fixes https://github.com/acme/shop/issues/7",
        "www.example.com",
        "[a](b)",
        "![a](b)",
        "[a]: b",
        "[^1]",
    ],
    *[
        "<b>",
        "</details>",
        "<img src=x>",
        "<!--",
        "-->",
        "<!-- ralph:status -->",
        "&lt;",
        "&#64;name",
        ":tada:",
    ],
    *["[!NOTE]", "[skip ci]", "\x1b[2J", "\x00", "\u202e", "\u2028", "\u00a0", "word", "日本語", "😀", "7"],
]
hostile_text = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=30)
_LINE_STARTS = ["", "", "- ", "  - ", "2. ", "   ", "> ", "# ", "- [x] ", "```", "| a | b |\n|-|-|\n| ", "\n"]
_MARKS = ["**", "*", "~~", "`", "**Verified.** ", "mermaid", "[x]", "&#10;", "name", "](", " | "]
_line = st.tuples(
    st.sampled_from(_LINE_STARTS),
    st.lists(st.sampled_from(PIECES) | st.sampled_from(_MARKS), max_size=6).map("".join),
)
hostile_markdown = st.lists(_line.map("".join), max_size=6).map("\n".join) | hostile_text
QUOTED_TAGS = {"blockquote", "p", "strong", "em", "del", "pre", "h4", "hr", "ul", "ol", "li", "input"}
QUOTED_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
NOTIFIES = re.compile(r"@\w|#\d|GH-\d|://|:tada:", re.I)
CLOSES_AN_ISSUE = re.compile(
    r"\b(fixes|closes|resolved):?\s+(acme/shop#|#|GH-|https://[\w./]+/issues/)7", re.I
)


def proof(steps=STEPS, **fields):
    return Proof(**{"tree": TREE, "base": BASE, "steps": steps, "fail_to_pass": [NEW_TEST], **fields})


def result(outcome=Outcome.VERIFIED, **fields):
    change = Change(commit=COMMIT, tree=TREE, parents=[BASE], against=BASE, entries=[], title="Fix the total")
    defaults = {
        "reason_code": outcome.value,
        "reason": "Every step of the proof passed.",
        "summary": "Moved the discount ahead of the tax in `total()`.\nAdded a test.",
        "attempts": 2,
        "spend": SPEND,
        "change": change,
        "offered": outcome.is_proven,
        "proof": proof(),
        "critique": CRITIQUE,
    }
    return RunResult(outcome=outcome, **defaults | fields)


def report(**fields):
    defaults = {
        "run_id": "run-1",
        "title": "Discounts are applied after tax",
        "repository_url": "https://github.com/acme/shop",
        "issue": 12,
        "requested_by": "maintainer",
        "engine": "claude",
        "started_at": 1_800_000_000,
        "updated_at": 1_800_000_250,
        "log_url": "https://github.com/acme/shop/actions/runs/5",
    }
    return Report(**defaults | fields)


def running(phase="working", attempt=1, **fields):
    progress = Progress(**{"phase": phase, "attempt": attempt, "max_attempts": 4, "spend": SPEND, **fields})
    return report(state="running", progress=progress)


def verified(**fields):
    return report(**{"result": result(), "commit": COMMIT, "pull_request": 13, **fields})


def needs_review(**fields):
    reason = "`test_total` was edited to expect 108, and its old version fails."
    ending = result(Outcome.NEEDS_REVIEW, reason=reason, proof=proof([*STEPS[:4], EDITED_TEST, STEPS[5]]))
    return verified(result=ending, **fields)


def failed(**fields):
    reason = "The tests still fail after 4 attempts."
    steps = [STEPS[0], FAILED_TESTS]
    ending = result(
        Outcome.FAILED, reason=reason, attempts=4, proof=proof(steps, fail_to_pass=[]), critique=None
    )
    return report(**{"result": ending, "commit": COMMIT, **fields})


def partial(**fields):
    tasks = [
        TaskResult(**dict(PLAN[0])),
        TaskResult(
            **dict(PLAN[1]) | {"status": "ended", "outcome": Outcome.FAILED, "reason": "2 tests fail."}
        ),
        TaskResult(**dict(PLAN[2]) | {"status": "skipped", "reason": "It needs the order API."}),
    ]
    ending = result(Outcome.FAILED, reason="1 of 3 tasks is done.", tasks=tasks, offered=True)
    return verified(result=ending, task_commits={"api": "d" * 40}, **fields)


class Page(HTMLParser):
    """Markdown as GitHub renders it, with raw HTML let through so that any that slipped in shows."""

    def __init__(self, markdown, after=""):
        super().__init__()
        self.tags, self.open, self.links, self.comments = [], [], [], []
        self.text = self.live_text = ""
        """`live_text` is outside code, where GitHub looks for mentions and references."""
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE))
        self.feed(after)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.open.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.text += data
        self.live_text += " " if "code" in self.open else data
