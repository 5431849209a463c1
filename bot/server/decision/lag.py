"""An effect looks before it acts, which is only safe once GitHub's reads show the writes before it."""

from bot.server.decision.facts import Facts
from bot.server.decision.steps import Forward, MarkStale, Record, Rest, Show, Step


class PutOff(Rest):
    """There is a step to take, so the pass says nothing of whether the job has stopped failing."""


def in_good_time(facts: Facts, step: Step) -> Step:
    if isinstance(step, Rest | Record | Forward):
        return step
    safe_at = facts.job.in_doubt_until
    if isinstance(step, Show | MarkStale):
        safe_at = max(safe_at, facts.memory.shown_at + facts.timing.settle)
    return step if facts.now >= safe_at else PutOff(safe_at)
