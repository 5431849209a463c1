"""From what the browser saw on both sides to a step of the proof. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.core.browser import Page, PageStatus, RequestedCheck
from bot.core.config import CONFIG_PATH
from bot.core.masking import Mask
from bot.core.proof import Finding, Step
from bot.core.reasons import Reason
from bot.core.text import count
from bot.proof.browser.inside.records import Visit
from bot.proof.wording import gravest

SHOWN_ERRORS = 5
SNAPSHOT_LENGTH = 3000
SNAPSHOTS = 3
FLAKY = "It gave mixed results when repeated, so it is no evidence."
LOG_IN_FIX = f"If the page needs a login, give its steps as `browser.setup` in {CONFIG_PATH}."

_NOT_CAPTURED = ("redirected", "left", "log_in", "bad_selector")
_FIXES = {
    "redirected": f"{LOG_IN_FIX} If it is meant to redirect, check the page that it leads to.",
    "left": "A check must stay within the app. Check the page by hand.",
    "log_in": f"Correct `browser.setup` in {CONFIG_PATH}.",
    "bad_selector": "Correct the selector.",
}
_VARYING = re.compile(r"[\w-]*\d[\w-]*")

Ruling = Literal["passed", "failed", "needs_review", "already_failing"]


@dataclass(frozen=True)
class Judged:
    page: Page
    ruling: Ruling
    visit: Visit
    new_errors: list[str]
    is_steady: bool

    @property
    def name(self) -> str:
        return f"browser: {self.page.asked.check.title}"


class PageJudge:
    def __init__(self, mask: Mask, base_visits: Sequence[Visit], base_problem: str) -> None:
        self._mask = mask
        self._base_problem = base_problem
        self._old_errors = {_gist(error) for visit in base_visits for error in visit.errors}

    def judge(self, asked: RequestedCheck, before: Visit | None, after: Visit) -> Judged:
        errors = after.errors if after.trouble in (None, "step") else []
        news = " (not on the base)" if _sight(before) != "not_captured" else ""
        errors = [self._short(error) + news for error in errors if _gist(error) not in self._old_errors]
        page = Page(
            asked=asked,
            before=_sight(before),
            after="failed" if errors else _sight(after),
            before_note=self._note(asked, before) if before else self._base_problem,
            after_note=self._note(asked, after) or "".join(errors[:1]),
        )
        is_steady = after.is_steady and (before is None or before.is_steady)
        if page.after == "passed" and is_steady:
            page = page.but(is_evidence=before is not None and _turned_green(asked, before))
        return Judged(page, _ruling(page, before, after, bool(errors)), after, errors, is_steady)

    def _note(self, asked: RequestedCheck, visit: Visit) -> str:
        detail = self._short(visit.detail)
        if visit.trouble in ("step", "bad_selector"):
            return f"{asked.check.script[visit.step].words}: {detail[:1].lower()}{detail[1:]}"
        return detail

    def _short(self, text: str) -> str:
        return " ".join(self._mask(text).split())[:300]


def _sight(visit: Visit | None) -> PageStatus:
    if visit is None or visit.trouble in _NOT_CAPTURED:
        return "not_captured"
    return "failed" if visit.trouble else "passed"


def _gist(error: str) -> str:
    """Line numbers, ports, ids and hashes differ from one start to the next."""
    first = error.partition("\n")[0]
    said, answered, status = first.rpartition(" answered ") if first.startswith("HTTP") else (first, "", "")
    return _VARYING.sub("#", said) + answered + status


def _turned_green(asked: RequestedCheck, before: Visit) -> bool:
    """A maintainer who only names a page expects it to be there. Anything else must say what it expects."""
    if _sight(before) != "failed":
        return False
    names_a_page = asked.source != "worker" and not asked.check.is_flow and before.trouble == "http"
    return asked.check.expects_something or names_a_page


def _ruling(page: Page, before: Visit | None, after: Visit, has_new_errors: bool) -> Ruling:
    asked = page.asked
    if page.after == "passed":
        return "passed"
    if has_new_errors:
        return "failed"
    if after.trouble == "log_in":
        return "failed" if before and before.trouble != "log_in" else "needs_review"
    if asked.inherited and after.trouble:
        return "needs_review"
    if page.after == "not_captured":
        # Feedback on a check that the agent can't edit would push it to take the login away.
        return "failed" if asked.source == "worker" else "needs_review"
    fails_alike = before and before.trouble and (before.trouble, before.step) == (after.trouble, after.step)
    return "already_failing" if asked.source == "config" and fails_alike else "failed"


def browser_step(judged: Sequence[Judged], mask: Mask, server_log: str) -> Step:
    step = Step(name="browser", status="passed", summary="", findings=gravest(_findings(judged)))
    if failed := [each for each in judged if each.ruling == "failed"]:
        seen = [
            f"What {each.page.asked.check.title} shows, as its accessibility tree:\n"
            + (mask(each.visit.snapshot)[:SNAPSHOT_LENGTH] or "(nothing)")
            for each in failed[:SNAPSHOTS]
            if each.page.after == "failed"
        ]
        if any(each.visit.trouble == "http" or each.new_errors for each in failed) and server_log.strip():
            seen.insert(0, f"The end of the dev server's log:\n{server_log[-2000:].strip()}")
        own = any(each.page.asked.source == "worker" for each in failed)
        fix = "Mend the page. If the proposed flow is wrong, propose it again under the same name." * own
        return step.but(
            status="failed",
            code=Reason.BROWSER_FAILED,
            summary=_sentence(failed[0]),
            fix=fix,
            log="\n\n".join(seen),
        )
    if doubtful := next((each for each in judged if each.ruling == "needs_review"), None):
        fix = _FIXES.get(doubtful.visit.trouble or "", "Check that this is wanted.")
        code = (
            Reason.BROWSER_NOT_CAPTURED
            if doubtful.page.after == "not_captured"
            else Reason.BROWSER_CHECK_OUTDATED
        )
        return step.but(status="needs_review", code=code, summary=_sentence(doubtful), fix=fix)
    passed = sum(each.ruling == "passed" for each in judged)
    if not passed:
        summary = f"No check passes, on the base or with the change. {_sentence(judged[0])}"
        fix = "Look at the page yourself. If the check is outdated, correct its address or its elements."
        return step.but(status="needs_review", code=Reason.FAILS_ON_BASE, summary=summary, fix=fix)
    old = f"; {len(judged) - passed:,} already failed on the base" if passed < len(judged) else ""
    return step.but(summary=f"{count(passed, 'check')} passed in Chromium{old}.")


def _sentence(judged: Judged) -> str:
    page = judged.page
    verb = "was not captured" if page.after == "not_captured" else "fails"
    earlier = ", a check of an earlier run," if page.asked.inherited else ""
    return f"`{page.asked.check.title}`{earlier} {verb}. {page.after_note}"


def _findings(judged: Sequence[Judged]) -> list[Finding]:
    findings = []
    for each in judged:
        page, name = each.page, each.name
        if each.ruling == "already_failing":
            findings.append(Finding(test=name, message=f"It fails on the base too. {page.after_note}"))
        elif each.ruling != "passed":
            notes = dict.fromkeys([page.after_note, *each.new_errors[:SHOWN_ERRORS]])
            level: Literal["failure", "warning"] = "failure" if each.ruling == "failed" else "warning"
            findings += [Finding(test=name, level=level, message=note) for note in notes]
        elif not each.is_steady:
            findings.append(Finding(test=name, level="warning", message=FLAKY))
        elif page.asked.source == "worker" and not page.is_evidence:
            findings.append(Finding(test=name, level="warning", message=_why_no_evidence(page)))
    return findings


def _why_no_evidence(page: Page) -> str:
    if not page.asked.check.expects_something:
        return "The flow expects nothing, so it proves nothing."
    if page.before == "not_captured":
        return f"It was not captured on the base, so it is no evidence. {page.before_note}"
    return "It passes on the base too, so it is no evidence."
