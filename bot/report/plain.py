"""A run in plain text, for a job log or a terminal. No text can move the cursor or start a line."""

from bot.core.critique import Critique
from bot.core.events import Event, Progress
from bot.core.proof import Step
from bot.core.result import RunResult
from bot.report.escape import one_line
from bot.report.words import OUTCOMES, PHASES, STATUSES, STEPS, cost, count, place

SHOWN_FINDINGS = 5
_LABELS = {"message": "Agent", "error": "Error", "feedback": "Sent back", "result": "Agent finished"}
_DETAIL = {"thinking": "Thinking", "tool_result": "Tool result"}


def event_line(event: Event, verbose: bool = False, length: int = 300) -> str | None:
    """None for an event that is not worth a line. Progress events may repeat a line."""
    if event.kind in _DETAIL and not verbose:
        return None
    if event.progress:
        line = _progress(event.progress)
    elif event.step:
        line = _step(event.step)
    elif event.critique:
        line = _critique(event.critique)
    elif event.kind == "tool_use":
        line = f"{event.tool or 'Tool'}: {event.text}".removesuffix(": ")
    elif not event.text.strip():
        return None
    elif label := (_LABELS | _DETAIL).get(event.kind):
        speaker = "Critic" if event.role == "critic" else "Agent"
        line = f"{label.replace('Agent', speaker)}: {event.text}"
    else:
        line = event.text
    return one_line(f"[{event.task}] {line}" if event.task else line, length)


def result_summary(result: RunResult) -> str:
    """The outcome and its reason, what Ralph ran, and the next step."""
    lines = [f"{OUTCOMES[result.outcome]}: {one_line(result.reason, 2000)}"]
    if len(result.tasks) > 1:
        for task in result.tasks:
            state = OUTCOMES[task.outcome].lower() if task.outcome else task.status
            lines.append(f"  Task {one_line(task.title, 100)}: {state}")
    for step in result.proof.steps if result.proof else []:
        lines.append(f"  {one_line(_step(step))}")
        if step.status in ("failed", "needs_review"):
            lines += _findings(step)
    if result.critique:
        lines.append(f"  {one_line(_critique(result.critique))}")
    if result.proof and not result.proof.sandboxed:
        lines.append("  The agent and these commands ran without a sandbox.")
    if result.proof and result.proof.blocked_hosts:
        lines.append(f"  Blocked hosts: {one_line(', '.join(result.proof.blocked_hosts))}")
    if result.spend.calls:
        figures = (
            count(result.attempts, "attempt"),
            count(result.spend.calls, "engine call"),
            cost(result.spend),
        )
        lines.append(f"  {', '.join(figures)}")
    if result.fix:
        lines.append(f"Next: {one_line(result.fix, 2000)}")
    return "\n".join(lines)


def _progress(progress: Progress) -> str:
    attempt = f", attempt {progress.attempt} of {progress.max_attempts}" if progress.attempt else ""
    return PHASES[progress.phase] + attempt


def _step(step: Step) -> str:
    return f"{STEPS[step.name]} ({STATUSES[step.status]}): {step.summary}"


def _critique(critique: Critique) -> str:
    return f"Critic ({'approves' if critique.approves else 'objects'}): {critique.reason}".removesuffix(": ")


def _findings(step: Step) -> list[str]:
    lines = []
    for finding in step.findings[:SHOWN_FINDINGS]:
        subject = finding.test or place(finding.path, finding.line)
        named = not subject or subject in finding.message
        lines.append(f"    - {one_line(finding.message if named else f'{subject}: {finding.message}')}")
    if left := len(step.findings[SHOWN_FINDINGS:]):
        lines.append(f"    - and {left:,} more")
    return lines
