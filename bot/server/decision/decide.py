"""The decision: from a job's facts to its one next step."""

from bot.github.errors import GitHubError
from bot.report import halts, messages
from bot.server.decision import active_run, proofs, pull_request, steps
from bot.server.decision.facts import Facts
from bot.server.decision.requests import RequestHandler
from bot.server.decision.steps import NextStep, SaveChanges, halted, with_outbox
from bot.store.records import PendingReply, Request


def decide(facts: Facts) -> NextStep:
    """People's requests come first, then the active run, then what the job needs between runs."""
    if facts.request:
        return answer(facts, facts.request)
    step = proofs.follow_head(facts) if facts.job.kind == "proof" else pull_request.restack(facts)
    if step is None:
        step = active_run.advance(facts, facts.active) if facts.active else _between_runs(facts)
    if isinstance(step, SaveChanges):
        return step
    # A reaction comes before any slower effect, but nothing on GitHub holds up a change of state.
    if facts.job_state.outbox:
        step = steps.Send(facts.job_state.outbox[0])
    return _once_reads_are_current(facts, step) if step else steps.Rest(_next_look(facts))


def answer(facts: Facts, request: Request) -> NextStep:
    """What follows from one request."""
    handler = proofs.ProofRequestHandler if facts.job.kind == "proof" else RequestHandler
    return handler(facts, request).answer()


def _between_runs(facts: Facts) -> NextStep | None:
    if facts.run and not facts.run.terms.announced:
        return steps.Show(facts.run)
    if step := pull_request.look_after(facts):
        return step
    if facts.job_state.asks:
        return SaveChanges(job_state=facts.job_state.but(asks=[])) if facts.is_closed else steps.Start()
    if facts.given_pull and facts.job_state.merge_groups:
        return steps.CarryProof(facts.given_pull.head.sha, facts.job_state.merge_groups[0])
    return _expire_pictures(facts)


def _expire_pictures(facts: Facts) -> NextStep | None:
    """Deletes the job's screenshots some time after its last pull request has closed."""
    job_state = facts.job_state
    is_given_open = facts.given_pull is not None and facts.given_pull.state == "open"
    if not job_state.albums or facts.open_pull or is_given_open or job_state.open_task_pulls:
        return SaveChanges(job_state=job_state.but(prune_at=None)) if job_state.prune_at else None
    if job_state.prune_at is None:
        return SaveChanges(job_state=job_state.but(prune_at=facts.now + facts.timing.keep_pictures))
    return steps.Prune() if facts.now >= job_state.prune_at else None


def _once_reads_are_current(facts: Facts, effect: NextStep) -> NextStep:
    """Puts an effect off until GitHub's reads show earlier writes, since it looks before it acts."""
    safe_at = facts.job.in_doubt_until
    if isinstance(effect, steps.Show | steps.MarkStale | steps.CarryProof):
        safe_at = max(safe_at, facts.job_state.shown_at + facts.timing.settle)
    return effect if facts.now >= safe_at else steps.PutOff(safe_at)


def _next_look(facts: Facts) -> float | None:
    """The soonest moment at which the decision could change without a webhook."""
    if facts.active:
        times = active_run.timers(facts, facts.active)
    else:
        times = [*pull_request.timers(facts), facts.job_state.prune_at or 0]
    if facts.active or facts.open_pull or facts.task_pulls:
        # What GitHub answered just after a webhook may have been older than the webhook.
        times.append(facts.job.hinted_at + facts.timing.settle)
    return min((moment for moment in times if moment > facts.now), default=None)


def set_aside(facts: Facts, error: Exception) -> SaveChanges:
    """Gives up on whatever `decide` would try first, and says so."""
    # Any other exception may hold things that are not for a public comment.
    cause = str(error) if isinstance(error, GitHubError) else type(error).__name__
    job_state, request, run = facts.job_state, facts.request, facts.run
    said = PendingReply(
        key=f"aside:{facts.now:.0f}", place=facts.job.number, body=messages.request_set_aside(cause)
    )
    if request:
        return SaveChanges(
            job_state=with_outbox(job_state, said) if request.names_ralph else None, consumed=request
        )
    if job_state.outbox:
        return SaveChanges(job_state=job_state.but(outbox=[]))
    if facts.active:
        return SaveChanges(halted(facts.active, halts.set_aside(cause)))
    if not job_state.asks:
        return SaveChanges(job_state=job_state.but(merge_groups=[]))
    if run and not run.terms.announced:
        return SaveChanges(run.with_handling(announced=True))
    return SaveChanges(
        job_state=with_outbox(job_state, said).but(asks=[], unmet=[*job_state.unmet, *job_state.asks])
    )
