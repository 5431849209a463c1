"""Whether it is a run's turn. Like the rest of a decision, this has no effect."""

from bot.core.host import Signal
from bot.server.decision.facts import Facts
from bot.server.decision.steps import Admit, Record, Step, moved
from bot.store.records import Run


def take_turn(facts: Facts, run: Run) -> Step | None:
    """None if it waits, for the reason that is on record."""
    hold, known = facts.hold, run.terms.hold
    if hold is None:
        return Admit(run)
    if run.state == "waiting" and known and known.gist == hold.gist:
        return None
    is_outdated = run.terms.needs_fresh_base or hold.reason == "blocker" or run.checkpoint is None
    waiting = moved(run, "waiting", hold.reason)
    return Record(waiting.under(hold=hold.but(at=facts.now), needs_fresh_base=is_outdated))


def turn_back(facts: Facts, run: Run) -> Step | None:
    """For a blocker that was added after the dispatch. A runner at work saves its work first."""
    if not (facts.hold and facts.launch and facts.launch.ending is None and run.terms.admitted):
        return None
    if facts.launch.state == "claimed":
        return Record(run.under(admitted=False, needs_fresh_base=True), signal=Signal(kind="pause"))
    return take_turn(facts, run)


def next_look_at_hold(facts: Facts, run: Run) -> list[float]:
    hold, timing = run.terms.hold, facts.timing
    if not (hold and run.awaits_turn) or hold.reason == "has_pull_request":
        return []
    times = [facts.now + (timing.settle if facts.behind_unread else timing.hold_look)]
    # A blocker that closed while the wait was being recorded found nobody to wake.
    return [*times, hold.at + timing.settle] if hold.reason == "blocker" else times
