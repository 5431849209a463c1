"""The decision: from a job's facts to its one next step."""

from bot.github.errors import GitHubError
from bot.report import halts, messages
from bot.server.decision import active_run, pull_request
from bot.server.decision.facts import Facts
from bot.server.decision.requests import answer
from bot.server.decision.steps import (
    MarkStale,
    Prune,
    PutOff,
    Rest,
    SaveChanges,
    Send,
    Show,
    Start,
    Step,
    halted,
    with_errands,
)
from bot.store.records import PendingReply


def decide(facts: Facts) -> Step:
    """People's requests come first, then the active run, then what the job needs between runs."""
    if facts.request:
        return answer(facts, facts.request)
    step = pull_request.restack(facts)
    if step is None:
        step = active_run.advance(facts, facts.active) if facts.active else _between_runs(facts)
    if isinstance(step, SaveChanges):
        return step
    # A reaction comes before any slower effect, but nothing on GitHub holds up a change of state.
    if facts.memory.outbox:
        step = Send(facts.memory.outbox[0])
    return _once_reads_are_current(facts, step) if step else Rest(_next_look(facts))


def _between_runs(facts: Facts) -> Step | None:
    if facts.run and not facts.run.terms.announced:
        return Show(facts.run)
    if step := pull_request.look_after(facts):
        return step
    if facts.memory.asks:
        return SaveChanges(memory=facts.memory.but(asks=[])) if facts.is_closed else Start()
    return _expire_pictures(facts)


def _expire_pictures(facts: Facts) -> Step | None:
    """They stay while a pull request is open, and for a time after."""
    memory = facts.memory
    if not memory.albums or facts.open_pull or memory.open_task_pulls:
        return SaveChanges(memory=memory.but(prune_at=None)) if memory.prune_at else None
    if memory.prune_at is None:
        return SaveChanges(memory=memory.but(prune_at=facts.now + facts.timing.keep_pictures))
    return Prune() if facts.now >= memory.prune_at else None


def _once_reads_are_current(facts: Facts, effect: Step) -> Step:
    """An effect looks before it acts, which is only safe once GitHub's reads show the writes before it."""
    safe_at = facts.job.in_doubt_until
    if isinstance(effect, Show | MarkStale):
        safe_at = max(safe_at, facts.memory.shown_at + facts.timing.settle)
    return effect if facts.now >= safe_at else PutOff(safe_at)


def _next_look(facts: Facts) -> float | None:
    """The soonest moment at which the decision could change without a webhook."""
    if facts.active:
        times = active_run.timers(facts, facts.active)
    else:
        times = [*pull_request.timers(facts), facts.memory.prune_at or 0]
    if facts.active or facts.open_pull or facts.task_pulls:
        # What GitHub answered just after a webhook may have been older than the webhook.
        times.append(facts.job.hinted_at + facts.timing.settle)
    return min((moment for moment in times if moment > facts.now), default=None)


def set_aside(facts: Facts, error: Exception) -> SaveChanges:
    """Gives up on whatever `decide` would try first, and says so."""
    # Any other exception may hold things that are not for a public comment.
    cause = str(error) if isinstance(error, GitHubError) else type(error).__name__
    memory, request, run = facts.memory, facts.request, facts.run
    said = PendingReply(
        key=f"aside:{facts.now:.0f}", place=facts.job.number, body=messages.request_set_aside(cause)
    )
    if request:
        return SaveChanges(
            memory=with_errands(memory, said) if request.names_ralph else None, consumed=request
        )
    if memory.outbox:
        return SaveChanges(memory=memory.but(outbox=[]))
    if facts.active:
        return SaveChanges(halted(facts.active, halts.set_aside(cause)))
    if not memory.asks:
        return SaveChanges()
    if run and not run.terms.announced:
        return SaveChanges(run.under(announced=True))
    return SaveChanges(memory=with_errands(memory, said).but(asks=[], unmet=[*memory.unmet, *memory.asks]))
