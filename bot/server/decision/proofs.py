"""The rules of a job that proves a pull request: when a proof starts, and when a newer one replaces it."""

from dataclasses import dataclass, replace

from bot.github.models import PullRequest
from bot.server.commands import Command
from bot.server.decision.active_run import stop
from bot.server.decision.facts import Facts
from bot.server.decision.requests import RequestHandler
from bot.server.decision.steps import SaveChanges
from bot.store.records import Cause, Run, Trigger


def follow_head(facts: Facts) -> SaveChanges | None:
    """Replaces a proof under way once the pull request has another head or base."""
    run, pull = facts.active, facts.given_pull
    if not (run and pull) or run.terms.stopped_by or facts.withdrawn(run) or _is_about(run, pull):
        return None
    terms, stopping = run.terms, stop(facts, run, "replaced")
    if terms.cause == "push" and pull.draft:
        return stopping
    again = Trigger(cause=terms.cause, sender=terms.sender, place=pull.number, at=facts.now)
    return replace(stopping, job_state=facts.job_state.but(asks=[*facts.job_state.asks, again]))


def _is_about(run: Run, pull: PullRequest) -> bool:
    return (run.terms.commit, run.terms.base_branch) == (pull.head.sha, pull.base.ref)


@dataclass(frozen=True)
class ProofRequestHandler(RequestHandler):
    """Takes labels, clicks, pushes and merge groups. Comments come as clicks, from the job of the work."""

    @property
    def _reads_may_lag(self) -> bool:
        pull, request = self.facts.given_pull, self.request
        if request.kind == "push" and pull:
            is_shown = (pull.head.sha, pull.base.ref, pull.draft) == (request.commit, request.text, False)
            return not is_shown or super()._reads_may_lag
        return super()._reads_may_lag

    def writer(self) -> SaveChanges:
        job_state = self.facts.job_state
        match self.request.kind:
            case "push":
                return self._push()
            case "merge_group":
                waiting = [*job_state.merge_groups, self.request.commit]
                return SaveChanges(job_state=job_state.but(merge_groups=waiting))
            case "label":
                return self._ask("label")
            case _:
                return self._button()

    def prove(self, _: Command) -> SaveChanges:
        return self._ask("prove")

    def retry(self, _: Command) -> SaveChanges:
        return self._ask("prove")

    def stop(self, _: Command) -> SaveChanges:
        # Without its renewal, a check about another base would stay as it is.
        renewals = [each for each in self.facts.job_state.asks if each.cause == "other_base"]
        job_state = self.facts.job_state.but(asks=renewals)
        if run := self.facts.active:
            return replace(stop(self.facts, run, "stopped"), job_state=job_state)
        return SaveChanges(job_state=job_state)

    def _push(self) -> SaveChanges:
        pull, parsed = self.facts.given_pull, self.facts.parsed
        if pull is None or self.facts.is_closed:
            return SaveChanges()
        if base := parsed.proven_bases.get(pull.head.sha):
            # On another base, the head's check would go on vouching for a change that is not to be merged.
            return SaveChanges() if base == pull.base.ref else self._ask("other_base")
        return self._ask("push") if parsed.proves_all and not pull.draft else SaveChanges()

    def _ask(self, cause: Cause) -> SaveChanges:
        """Asks for a proof, unless one is under way. `follow_head` keeps that one on the newest commit."""
        if (run := self._live) is None:
            return self._trigger(cause)
        # Once it has been asked for outright, it no longer depends on the label or on `prove: all`.
        return SaveChanges(run.with_handling(cause=cause, label=None) if cause == "prove" else None)
