"""Ralph's answer in a review thread."""

from bot.report.escape import prose
from bot.report.facts import commit_link
from bot.report.layout import document, quote
from bot.report.model import Report
from bot.report.words import OUTCOMES


def thread_reply(report: Report, thread: int) -> str:
    result = report.ending
    outcome = OUTCOMES[result.outcome].lower()
    answer = quote(result.replies.get(thread, ""), 12_000)
    if result.offered and report.commit:
        pushed = f"Pushed {commit_link(report, report.commit)} ({outcome})."
        if not answer:
            return f"{pushed} The agent gave no answer to this comment, so check whether it is dealt with."
        return document([f"{pushed} The agent says:", answer])
    if answer and result.outcome.is_success:
        return document(["Nothing was pushed. The agent says:", answer])
    # What the agent says it did would mislead here, since none of it is on the branch.
    return f"Nothing was pushed ({outcome}): {prose(result.reason)}"
