"""Browser: do the checks that were asked for pass in Chromium? `proof/browser/` does the work."""

from bot.core.browser import Page
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.steps import setup


async def _run(context: ProofContext) -> StepResult | None:
    if not (checks := context.candidate.checks):
        return None
    seen = await context.tools.browser.examine(context.candidate.commit, checks)
    names = [f"browser: {page.asked.check.title}" for page in seen.pages if page.is_evidence]
    return StepResult(
        seen.step,
        fail_to_pass=[] if seen.step.status == "failed" else names,
        pages=seen.pages,
        pictures_in=seen.pictures_in,
    )


async def witnesses(context: ProofContext) -> list[Page]:
    """The checks that fail on the base and pass on the new code. They are evidence, as such a test is."""
    result = await context.result(STEP)
    return [page for page in result.pages if page.is_evidence] if result and result.fail_to_pass else []


STEP = ProofStep("browser", "Browser", _run, needs=[setup.STEP])
