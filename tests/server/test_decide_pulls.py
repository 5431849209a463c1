"""The rules of `decide` for a pull request that is proven, and for someone else's that is worked on."""

from dataclasses import replace

from bot.github.models import Identified, User
from bot.server.decision.decide import decide
from bot.server.decision.facts import PullHead
from bot.store.records import Trigger
from tests.server.test_decide import (
    ENDED,
    ISSUE,
    NEW,
    NOW,
    OFFERED,
    OURS,
    PULL,
    RED,
    REPLACES,
    RUNNING,
    STOPS,
    THEIRS,
    VERIFIED,
    outcome_of,
    shown,
    table,
    told,
    vary,
)

GIVEN = PULL.but(number=1, user=User(login="maintainer"), head=PULL.head.but(ref="fix"))
PUSHED = GIVEN.but(head=GIVEN.head.but(sha=THEIRS))
RETARGETED = GIVEN.but(base=GIVEN.base.but(ref="next"))
FORKED = GIVEN.but(head=GIVEN.head.but(repo=Identified(id=77)))
DRAFT = PUSHED.but(draft=True)
ANOTHERS, A_BOTS = (GIVEN.but(user=User(login=login)) for login in ("colleague", "renovate[bot]"))


def proof(facts, **changes):
    facts = replace(facts, job=facts.job.but(kind="proof"), given_pull=GIVEN)
    if facts.run is None:
        return vary(facts, **changes)
    return shown(facts, **{"commit": OURS, "base_branch": "main", "label": None, "cause": "prove", **changes})


def push(facts, proves_all=False, **fields):
    pull = facts.given_pull
    facts = told(facts, pull.base.ref, "push", **{"commit": pull.head.sha, **fields})
    bases = {OURS: "main"} if facts.run and facts.run.result else {}
    return replace(facts, parsed=replace(facts.parsed, proves_all=proves_all, proven_bases=bases))


UNPROVEN, PROVING, PROVEN = proof(NEW), proof(RUNNING), proof(ENDED, result=VERIFIED)
WAITING = [Trigger(cause=cause, place=1, at=NOW) for cause in ("push", "other_base")]


@table(
    {
        "a command": (told(UNPROVEN, "prove", "button"), "next run: prove"),
        "a command during the proof": (told(PROVING, "prove", "button"), "nothing"),
        "a command during the label's proof": (
            told(vary(PROVING, cause="label", label="ralph"), "prove", "button"),
            "label=None",
        ),
        "re-run": (told(PROVEN, "retry", "button"), "next run: prove"),
        "re-run by an outsider": (told(PROVEN, "retry", "button", by_writer=False), "nothing"),
        "the label": (told(UNPROVEN, "ralph", "label"), "next run: label"),
        "the label on a fork": (told(vary(UNPROVEN, given_pull=FORKED), "ralph", "label"), "reply"),
        "a command on a draft": (
            told(vary(UNPROVEN, given_pull=DRAFT), "prove", "button"),
            "next run: prove",
        ),
        "a stop": (told(PROVING, "stop", "button"), STOPS),
        "a stop that comes too late": (told(PROVEN, "stop", "button"), "nothing"),
        "a stop before a renewal": (
            told(vary(PROVEN, asks=WAITING), "stop", "button"),
            "next run: other_base",
        ),
        "a push, if asked": (push(vary(PROVEN, given_pull=PUSHED)), "nothing"),
        "a push, if all": (push(vary(PROVEN, given_pull=PUSHED), True), "next run: push"),
        "a push to a draft": (push(vary(PROVEN, given_pull=DRAFT), True), "nothing"),
        "a push that GitHub may not show yet": (push(PROVEN, True, commit=THEIRS, received_at=NOW), "Rest"),
        "a push to one that has closed": (
            push(vary(UNPROVEN, issue=ISSUE.but(state="closed")), True),
            "nothing",
        ),
        "a proven head again": (push(PROVEN, True), "nothing"),
        "another base under a result": (push(vary(PROVEN, given_pull=RETARGETED)), "next run: other_base"),
        "another base and no result": (push(vary(UNPROVEN, given_pull=RETARGETED)), "nothing"),
        "nothing has moved": (PROVING, "Rest"),
        "a new head during the proof": (vary(PROVING, given_pull=PUSHED), REPLACES + "prove"),
        "a new base during the proof": (vary(PROVING, given_pull=RETARGETED), REPLACES + "prove"),
        "a new head of what is now a draft": (
            vary(PROVING, given_pull=DRAFT, cause="push"),
            "stopping, stopped_by=replaced, signal stop",
        ),
        "a new head of a closed one": (
            vary(PROVING, given_pull=PUSHED, issue=ISSUE.but(state="closed")),
            "stopping, stopped_by=pull_request_closed, signal stop",
        ),
        "a merge group waits for the proof": (vary(PROVING, merge_groups=[THEIRS]), "Rest"),
        "a merge group after it": (vary(PROVEN, merge_groups=[THEIRS]), "CarryProof"),
        "a merge group, while GitHub may not show the result yet": (
            vary(PROVEN, merge_groups=[THEIRS], shown_at=NOW),
            "PutOff",
        ),
        "screenshots of an open one": (vary(PROVEN, albums={"ref": "run"}, prune_at=1), "nothing"),
        "screenshots of a closed one": (
            vary(PROVEN, albums={"ref": "run"}, prune_at=1, given_pull=GIVEN.but(state="closed")),
            "Prune",
        ),
    }
)
def test_when_a_proof_starts_and_stops(facts, expected):
    assert outcome_of(facts) == expected


def theirs(facts, pull=GIVEN, **changes):
    return vary(facts, given_pull=pull, **changes)


PUSHING = {"their_branch": "fix", "pushes_there": True, "label": None}


@table(
    {
        "an instruction": (told(theirs(NEW), "/ralph add a test"), "next run: instruction"),
        "an instruction on a fork": (told(theirs(NEW, FORKED), "/ralph add a test"), "reply"),
        "the author steers": (told(theirs(RUNNING, **PUSHING), "/ralph be brief"), "signal message"),
        "anyone steers a bot's": (
            told(theirs(RUNNING, A_BOTS, **PUSHING), "/ralph be brief"),
            "signal message",
        ),
        "another's wish waits": (
            told(theirs(RUNNING, ANOTHERS, **PUSHING), "/ralph be brief"),
            "next run: instruction",
        ),
        "a retry of failed work": (told(theirs(ENDED, **PUSHING), "/ralph retry"), "next run: retry"),
        "red CI": (theirs(OFFERED, branch=PullHead(OURS, red=[RED])), "Rest"),
        "a conflict": (vary(theirs(OFFERED), pull=PULL.but(mergeable=False)), "Rest"),
    }
)
def test_what_starts_work_on_someone_else_s_pull_request(facts, expected):
    assert outcome_of(facts) == expected


@table(
    {
        "on theirs": (told(theirs(NEW), "/ralph prove"), ("prove", 1)),
        "on Ralph's": (told(OFFERED, "/ralph prove", place=2), ("prove", 2)),
        "on the issue of Ralph's": (told(OFFERED, "/ralph prove"), ("prove", 2)),
        "a retry with nothing to do": (told(theirs(NEW), "/ralph retry"), ("prove", 1)),
        "a retry of what is pushed": (
            told(theirs(ENDED, result=VERIFIED, **PUSHING), "/ralph retry"),
            ("prove", 1),
        ),
        "a stop": (told(theirs(NEW, is_being_proven=True), "/ralph stop"), ("stop", 1)),
        "a stop with no proof": (told(theirs(RUNNING), "/ralph stop"), None),
        "an outsider's": (told(theirs(NEW), "/ralph prove", by_writer=False), None),
    }
)
def test_which_comments_reach_the_proof(facts, expected):
    click = decide(facts).for_proof
    assert (click and (click.text, click.place)) == expected
