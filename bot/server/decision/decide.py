"""What to do next about one issue. Nothing here or in `answer` and `tend` has any effect."""

from dataclasses import replace

from bot.core.outcomes import Outcome
from bot.core.result import RunResult, Wait
from bot.github.errors import GitHubError
from bot.report import messages
from bot.report.status import milestone
from bot.server.decision.active_run import next_look_at_hold, take_turn, turn_back
from bot.server.decision.facts import Facts
from bot.server.decision.pull_request import next_look_at_pull, tend, tend_pictures, tend_stack
from bot.server.decision.requests import answer, stop
from bot.server.decision.steps import (
    Dispatch,
    Publish,
    Record,
    Rest,
    Send,
    Show,
    Start,
    Step,
    ended,
    halted,
    moved,
    with_errands,
)
from bot.store.records import Ask, Launch, Reply, Run

MAX_LOSSES = 3
MAX_HAND_BACKS = 12
"""A job that only ever gets as far as setting up spends nothing, so no budget would end its run."""


def decide(facts: Facts) -> Step:
    if facts.request:
        return answer(facts, facts.request)
    step = tend_stack(facts) or (_advance(facts, facts.active) if facts.active else _between_runs(facts))
    # A reaction comes before any slower effect, but nothing on GitHub holds up a change of state.
    if facts.memory.outbox and not isinstance(step, Record):
        return Send(facts.memory.outbox[0])
    return step or Rest(_next_look(facts))


def _between_runs(facts: Facts) -> Step | None:
    if facts.run and not facts.run.terms.announced:
        return Show(facts.run)
    if step := tend(facts):
        return step
    if facts.memory.asks:
        return Record(memory=facts.memory.but(asks=[])) if facts.is_closed else Start()
    return tend_pictures(facts)


def _advance(facts: Facts, run: Run) -> Step | None:
    if run.terms.stopped_by:
        launch = facts.launch
        if (
            launch
            and launch.state == "claimed"
            and facts.now < (run.until or 0)
            and not _is_lost(facts, launch)
        ):
            return _show(facts, run)
        return Record(halted(run, messages.stopped(run.terms.stopped_by)))
    if cause := facts.withdrawn(run):
        return replace(stop(facts, run, cause), memory=facts.memory.but(asks=[]))
    if facts.launch:
        return turn_back(facts, run) or _follow(facts, run, facts.launch) or _show(facts, run)
    if run.state == "publishing" and run.result:
        return Publish(run, run.result)
    if run.waiting_for == "approval":
        return Record(moved(run, "publishing")) if run.terms.approved else _show(facts, run)
    if run.terms.paused:
        return _show(facts, run) if run.waiting_for == "paused" else Record(moved(run, "waiting", "paused"))
    if run.awaits_turn:
        return take_turn(facts, run) or _show(facts, run)
    if run.state == "queued":
        return Dispatch(run)
    return _show(facts, run) if facts.now < (run.until or 0) else Record(moved(run, "queued"))


def _follow(facts: Facts, run: Run, launch: Launch) -> Step | None:
    if launch.actions_run and run.state == "starting":
        log_url = f"{facts.repository_url}/actions/runs/{launch.actions_run}"
        return Record(moved(run, "running").under(log_url=log_url))
    if isinstance(launch.ending, RunResult):
        return _receive(facts, run, launch.ending)
    if isinstance(launch.ending, Wait):
        return Record(_wait(facts, run, launch.ending))
    if run.terms.paused and launch.state != "claimed":
        return Record(moved(run, "waiting", "paused"))
    if launch.state == "new":
        return Dispatch(run)
    return Record(_lose(facts, run, launch)) if _is_lost(facts, launch) else None


def _receive(facts: Facts, run: Run, result: RunResult) -> Record:
    if result.outcome is Outcome.CANCELLED:
        return Record(ended(run, result.but(offered=False)))
    late = [
        Ask(
            cause="instruction",
            sender=sent.sender,
            place=run.terms.place,
            at=facts.now,
            instruction=sent.remark,
        )
        for sent in facts.unread
    ]
    return Record(
        moved(run, "publishing").but(result=result), facts.memory.but(asks=[*facts.memory.asks, *late])
    )


def _wait(facts: Facts, run: Run, wait: Wait) -> Run:
    if wait.reason == "time_limit":
        if run.terms.hand_backs >= MAX_HAND_BACKS:
            return halted(run, messages.out_of_job_time(MAX_HAND_BACKS + 1))
        return moved(run, "queued").under(relaunched_for="time_limit", hand_backs=run.terms.hand_backs + 1)
    run = run.under(relaunched_for=None)
    if wait.reason == "paused":
        return moved(run, "waiting", "paused")
    return moved(run, "waiting", wait.reason, max(wait.until or 0, facts.now + facts.timing.shortest_wait))


def _is_lost(facts: Facts, launch: Launch) -> bool:
    """A job that is still in GitHub's queue is not lost, however long it waits."""
    if launch.state == "claimed" and facts.now >= _silent_at(facts, launch):
        return True
    if facts.actions_runs:
        return all(job.status == "completed" for job in facts.actions_runs)
    never_came = facts.actions_runs == [] and facts.now >= launch.heard_at + facts.timing.dispatch_lost
    return launch.state == "dispatched" and never_came


def _lose(facts: Facts, run: Run, launch: Launch) -> Run:
    run = run.under(losses=run.terms.losses + 1)
    if facts.actions_runs:
        run = run.under(log_url=facts.actions_runs[0].html_url)
    if run.terms.losses >= MAX_LOSSES:
        return halted(run, messages.runners_lost(MAX_LOSSES, claimed=launch.state == "claimed"))
    return moved(run, "queued").under(relaunched_for="runner_lost")


def _show(facts: Facts, run: Run) -> Show | None:
    due_at = _show_at(facts, run)
    return Show(run) if due_at is not None and facts.now >= due_at else None


def _show_at(facts: Facts, run: Run) -> float | None:
    if milestone(facts.report(run)) == facts.memory.shown:
        return None
    return facts.memory.shown_at + facts.timing.status_edits if run.state == "running" else facts.now


def _silent_at(facts: Facts, launch: Launch) -> float:
    return max(launch.heard_at, facts.listening_since) + facts.timing.runner_silence


def _next_look(facts: Facts) -> float | None:
    # What GitHub answered just after a webhook may have been older than the webhook.
    times = (
        [facts.job.hinted_at + facts.timing.settle]
        if facts.active or facts.open_pull or facts.task_pulls
        else []
    )
    if run := facts.active:
        times += [run.until or 0, _show_at(facts, run) or 0, *next_look_at_hold(facts, run)]
        if launch := facts.launch:
            is_claimed = launch.state == "claimed"
            times.append(_silent_at(facts, launch) if is_claimed else facts.now + facts.timing.actions_look)
    else:
        times += [*next_look_at_pull(facts), facts.memory.prune_at or 0]
    return min((moment for moment in times if moment > facts.now), default=None)


def set_aside(facts: Facts, error: Exception) -> Record:
    """Gives up on whatever `decide` would try first, and says so."""
    # Any other exception may hold things that are not for a public comment.
    cause = str(error) if isinstance(error, GitHubError) else type(error).__name__
    memory, request, run = facts.memory, facts.request, facts.run
    said = Reply(key=f"aside:{facts.now:.0f}", place=facts.job.number, body=messages.request_set_aside(cause))
    if request:
        return Record(memory=with_errands(memory, said) if request.names_ralph else None, consumed=request)
    if memory.outbox:
        return Record(memory=memory.but(outbox=[]))
    if facts.active:
        return Record(halted(facts.active, messages.set_aside(cause)))
    if not memory.asks:
        return Record()
    if run and not run.terms.announced:
        return Record(run.under(announced=True))
    return Record(memory=with_errands(memory, said).but(asks=[], unmet=[*memory.unmet, *memory.asks]))
