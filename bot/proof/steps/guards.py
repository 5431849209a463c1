"""Guards: is the change free of forbidden paths, secrets and conflict markers, and is it all there?"""

from collections.abc import Sequence

from bot.core.proof import Finding
from bot.core.reasons import Reason
from bot.core.text import named
from bot.proof.pipeline import ProofContext, ProofStep, StepResult

BY_HAND = "If that change is wanted, make it by hand."


async def _run(context: ProofContext) -> StepResult:
    candidate = context.candidate
    step = await context.once("guards", lambda: context.tools.guards.inspect(candidate.commit))
    # What is proven may not be all that the agent made, and a person must know that.
    if step.status == "passed" and candidate.ignored_left_out:
        step = step.but(findings=[Finding(message=ignored_left_out(candidate.ignored_left_out))])
    if step.status == "passed" and candidate.submodules_left_out:
        summary = submodules_left_out(candidate.submodules_left_out)
        step = step.but(status="needs_review", code=Reason.SUBMODULE, summary=summary, fix=BY_HAND)
    return StepResult(step)


def submodules_left_out(paths: Sequence[str]) -> str:
    return f"Ralph can't publish a change to a submodule, and left this out: {named(paths)}."


def ignored_left_out(paths: Sequence[str]) -> str:
    listed = ", ".join(f"`{path}`" for path in paths)
    return f"Left out of the change and of all checks, since the repository ignores it: {listed}."


STEP = ProofStep("guards", "Guards", _run)
