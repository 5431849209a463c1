"""What Ralph's branch holds that is not its own work, after the base's history has changed.

Git measures a branch from its newest commit in common with the base. After a squash, a rebase or a
force-push that commit is too old, and a merge would bring back all that the base has since dropped.
"""

from bot.github.errors import NotFound
from bot.github.models import PullRequest
from bot.server.fetching.context import JobContext
from bot.server.fetching.task_run import run_of
from bot.store import jobs
from bot.store.records import Run

SEARCHED_COMMITS = 50


async def foreign_commits(
    context: JobContext, base_branch: str, tip: str, head: str, run: Run | None = None
) -> list[str]:
    """The commits behind `head` that were merged or were the base, and that its `tip` doesn't descend from.

    Those that an earlier bridge on the branch has dealt with are left out. `run` is one that is under way.
    """
    git, proven = context.repo.git, await proven_run(context)
    candidates = await _merged_or_built_on(context, base_branch, proven)
    bridges = (proven.terms.bridges if proven else {}) | (run.terms.bridges if run else {})
    found = []
    for commit in dict.fromkeys([*candidates, *([run.built_on] if run else [])]):
        try:
            if await git.contains(tip, commit):
                continue
        except NotFound:
            continue  # GitHub has deleted it, so no branch holds it
        held = (await git.compare(commit, head)).merge_base
        if held is None or await git.contains(tip, held):
            continue
        if not (held in bridges and await git.contains(head, bridges[held])):
            found.append(held)
    return list(dict.fromkeys(found))


async def is_spent(context: JobContext, tip: str, head: str) -> bool:
    """Whether the branch holds nothing to go on from, and nothing that its pull request doesn't keep.

    That pull request was merged, or was closed with none but Ralph's commits in it.
    """
    pulls = await context.repo.pulls.from_branch(context.branch, "all")
    if not pulls or pulls[0].head.sha != head or any(pull.state == "open" for pull in pulls):
        return False
    if pulls[0].merged_at:
        return True
    git, login = context.repo.git, await context.repo.login()
    for _ in range(SEARCHED_COMMITS):
        commit = await git.commit(head)
        # A commit that a person has amended keeps its author, but GitHub is no longer its committer.
        if not (f"+{login}@" in commit.author_email and commit.committer_email.startswith("noreply@")):
            return await git.contains(tip, head) or await git.contains(pulls[0].base.sha, head)
        head = commit.parents[0]
    return False


async def proven_run(context: JobContext) -> Run | None:
    """The run that made Ralph's last commit on the branch."""
    run_id = context.job.memory.proven_by
    return await context.services.database.read(run_of, context.job, run_id) if run_id else None


async def _merged_or_built_on(context: JobContext, base_branch: str, proven: Run | None) -> list[str]:
    own = await context.repo.pulls.from_branch(context.branch, "all")
    commits = [pull.head.sha for pull in own if pull.merged_at] + [pull.base.sha for pull in own[:1]]
    if proven and proven.terms.base_branch != base_branch and any(pull.state == "open" for pull in own):
        # A person who moves a pull request to another base means it to carry the old one's commits,
        # unless those have been merged there.
        earlier = await context.repo.pulls.from_branch(proven.terms.base_branch, "all")
        commits += [pull.head.sha for pull in earlier if pull.merged_at and pull.base.ref == base_branch]
    elif proven:
        commits.append(proven.built_on)
    needed = await _needed_pulls(context)
    are_all_merged = all(pull.merged_at for pull in needed)
    merged = [pull for pull in needed if pull.merged_at and (are_all_merged or pull.base.ref == base_branch)]
    return commits + [pull.head.sha for pull in merged]


async def _needed_pulls(context: JobContext) -> list[PullRequest]:
    """For a task's pull request, those of the tasks that it builds on."""
    job = context.job
    if not job.task_of:
        return []
    issue = await context.services.database.read(jobs.state_of, job.repository_id, job.task_of)
    numbers = [number for pull in issue.task_pulls if pull.number == job.number for number in pull.needs]
    return [await context.pull(number) for number in numbers]
