"""Short answers to commands, in Markdown, and the endings that the server gives a run, in plain text."""

from bot.core.config import CONFIG_PATH, WORKFLOW_PATH
from bot.core.errors import Halt
from bot.core.outcomes import Outcome
from bot.report.escape import code
from bot.report.evidence import names

HELP = """\
| Comment | What Ralph does |
| :-- | :-- |
| `/ralph <instruction>` | Passes it to the agent at work, or starts a follow-up |
| `/ralph retry [guidance]` | Starts a new run with a new budget. Takes `--engine`, `--model` and `--base`. |
| `/ralph stop` | Ends the run and publishes nothing |
| `/ralph pause`, `/ralph resume` | Saves the work and frees the runner; goes on from there |
| `/ralph approve` | Lets a change that waits for approval onto its branch |
| `/ralph status` | Says where things stand |

Put the command at the start of a line. A review that requests changes starts a follow-up too. \
Ralph acts only for people with write access."""

NO_WRITE_ACCESS = "Ralph acts only for people with write access to this repository, so nothing was started."
NOT_RALPHS_PULL_REQUEST = "Ralph works only on pull requests that it opened, so nothing was started."
NOTHING_RUNNING = "Nothing is running here. Comment `/ralph retry` to start a run."
NOT_PAUSED = "Nothing is paused here. `/ralph status` says where things stand."
NOTHING_TO_APPROVE = "Nothing is waiting for approval here."
CLOSED = "This is closed, so nothing was started. Reopen it, then comment `/ralph retry`."

WORKFLOW_MISSING = "workflow_missing"
"""The reason code of an ending whose `log` is the workflow file to add."""


def did_you_mean(typed: str, meant: str) -> str:
    return (
        f"Did you mean `/ralph {meant}`? Ralph doesn't know {code(typed, 60)}, so it did nothing. "
        "`/ralph help` lists the commands."
    )


def unknown_option(option: str, nearest: str | None) -> str:
    hint = f"Did you mean `{nearest}`?" if nearest else "It takes `--engine`, `--model` and `--base`."
    return f"`/ralph retry` has no option {code(option, 60)}, so Ralph did nothing. {hint}"


def option_without_value(option: str) -> str:
    return f"`{option}` needs a value after it, so Ralph did nothing."


def option_needs_retry(option: str) -> str:
    return f"`{option}` goes with `retry`, so Ralph did nothing. Comment `/ralph retry {option} <value>`."


def several_commands(commands: list[str]) -> str:
    listed = " and ".join(f"`{name}`" for name in commands)
    return f"That comment holds more than one command ({listed}), so Ralph did nothing. Send one at a time."


def missing_workflow(branch: str, workflow: str = "") -> Halt:
    """`workflow` is the file's text, if the server knows enough to write it."""
    how = (
        "Commit the file below under that name."
        if workflow
        else "Run `ralph init` and commit what it writes."
    )
    reason = f"Ralph works in a GitHub Actions workflow, and `{branch}` has no `{WORKFLOW_PATH}`."
    return Halt(Outcome.BLOCKED, WORKFLOW_MISSING, reason, how, workflow)


def disabled_workflow() -> Halt:
    reason = f"The workflow `{WORKFLOW_PATH}` is disabled."
    return Halt(Outcome.BLOCKED, "workflow_disabled", reason, "Enable it on the repository's Actions tab.")


def dispatch_refused(message: str) -> Halt:
    reason = f"GitHub would not start `{WORKFLOW_PATH}`: {message}"
    fix = (
        "Check that Actions is enabled here, and compare the workflow with the one that `ralph init` writes."
    )
    return Halt(Outcome.BLOCKED, "dispatch_refused", reason, fix)


def broken_config(problem: str) -> Halt:
    fix = f"Correct `{CONFIG_PATH}` on the default branch; `ralph config` checks it."
    return Halt(Outcome.BLOCKED, "config_invalid", problem, fix)


def missing_base(branch: str) -> Halt:
    fix = "Correct `base_branch` in the config, or comment `/ralph retry --base <branch>`."
    return Halt(Outcome.BLOCKED, "base_missing", f"There is no branch `{branch}` to start from.", fix)


def branch_forbidden(branch: str, why: str) -> Halt:
    fix = "Exclude `ralph/*` from the rule, or add Ralph to its bypass list."
    return Halt(Outcome.BLOCKED, "branch_forbidden", f"Ralph may not write `{branch}`: {why}", fix)


def branch_in_the_way(branch: str, other: str) -> Halt:
    reason = f"Git can't make `{branch}` while there is a branch named `{other}`."
    return Halt(Outcome.BLOCKED, "branch_in_the_way", reason, f"Rename or delete `{other}`, then retry.")


def workflow_moved(message: str) -> Halt:
    reason = f"GitHub refused the push, as it may when a workflow changes on the base during a run: {message}"
    return Halt(
        Outcome.BLOCKED, "workflow_moved", reason, "Comment `/ralph retry` to start from the new base."
    )


def file_refused(path: str, message: str) -> Halt:
    fix = "Add that file yourself, or comment `/ralph retry` and ask for a change without it."
    return Halt(Outcome.BLOCKED, "file_refused", f"GitHub refused the file `{path}`: {message}", fix)


def write_refused(what: str, message: str) -> Halt:
    fix = "Check the App's permissions and the repository's rules."
    return Halt(Outcome.BLOCKED, "write_refused", f"GitHub refused {what}: {message}", fix)


def forbidden_change(reasons: dict[str, str]) -> Halt:
    (path, why), *others = reasons.items()
    more = f" ({len(others):,} more paths are forbidden too)" if others else ""
    return Halt(Outcome.FAILED, "forbidden_path", f"Nothing was published, because `{path}` {why}{more}.")


def unknown_parent(sha: str) -> Halt:
    reason = (
        f"Nothing was published, because the change builds on `{sha[:7]}`, which is not part of this run."
    )
    return Halt(Outcome.ERROR, "unknown_parent", reason)


def tree_mismatch(proven: str, built: str) -> Halt:
    reason = (
        f"Nothing was published: GitHub built the tree `{built[:7]}`, and Ralph had proven `{proven[:7]}`."
    )
    return Halt(Outcome.ERROR, "tree_mismatch", reason)


_STOPS = {
    "stopped": "Someone with write access stopped the run.",
    "replaced": "A newer request took the run's place.",
    "job_cancelled": "The Actions job was cancelled before it began the work.",
    "label_removed": "The label was removed.",
    "issue_closed": "The issue was closed.",
    "pull_request_closed": "The pull request was closed.",
}


def stopped(cause: str, has_published: bool = False) -> Halt:
    what = "Nothing more" if has_published else "Nothing"
    return Halt(Outcome.CANCELLED, cause, f"{_STOPS[cause]} {what} was published.")


def runners_lost(times: int, claimed: bool) -> Halt:
    if claimed:
        reason = f"The run lost its runner {times} times."
        fix = "The job's log may say why, such as too little memory or disk."
    else:
        reason = f"The run lost its runner {times} times, and the last one never reached this Ralph server."
        fix = f"Read the job's log, and check the action and the server's address in `{WORKFLOW_PATH}`."
    return Halt(Outcome.ERROR, "runner_lost", reason, fix)


def out_of_job_time(jobs: int) -> Halt:
    reason = f"The run reached the time limit of {jobs} Actions jobs, one after another."
    fix = f"Raise `hand-back-minutes` and `timeout-minutes` in `{WORKFLOW_PATH}`, or split the issue."
    return Halt(Outcome.ERROR, "out_of_job_time", reason, fix)


def app_removed() -> Halt:
    reason = "Ralph's App was removed from this repository during the run."
    return Halt(Outcome.CANCELLED, "app_removed", reason)


def set_aside(cause: str) -> Halt:
    reason = f"The Ralph server kept failing at this, and has set it aside: {cause}"
    return Halt(Outcome.ERROR, "set_aside", reason)


def request_set_aside(cause: str) -> str:
    return (
        f"The Ralph server kept failing at this, and has set it aside: {code(cause)}. "
        "Ask again, or tell whoever runs the server."
    )


def base_is_fixed(pull_request: int, base: str) -> Halt:
    reason = f"Pull request {pull_request} is already built on `{base}`."
    fix = "Change its base on GitHub, or close it and delete its branch to start afresh."
    return Halt(Outcome.BLOCKED, "base_is_fixed", reason, fix)


def base_is_red(checks: list[str]) -> str:
    return (
        f"{names(checks, 10)} {'fails' if len(checks) == 1 else 'fail'} on the base too, so Ralph leaves "
        "that alone. Once it is fixed there, comment `/ralph retry`."
    )


def repairs_used_up(limit: int) -> str:
    return (
        f"CI is red, and Ralph has used the repairs that `limits.ci_repairs` allows ({limit}). "
        "Comment `/ralph retry` with a hint to go on."
    )
