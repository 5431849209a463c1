"""Early exit: could a test have ended before its checks, and still count as passed?"""

from bot.core.proof import Step
from bot.core.reasons import Reason
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.steps import setup, tests
from bot.proof.wording import tests_named


async def _run(context: ProofContext) -> StepResult | None:
    if await tests.obstacle_to_experiments(context, "early_exit"):
        return None
    gate = await tests.gate_result(context)
    if not (unsure := [case for case in gate.run.passed if not case.saw_end]):
        return None
    return StepResult(
        Step(
            name="early_exit",
            status="needs_review",
            code=Reason.NO_CANARY,
            summary=f"Only an exit code of 0 says that these passed: {tests_named(unsure)}. "
            "A program that exits before its checks gives that too.",
            fix="Check that the change doesn't end the program early.",
        )
    )


STEP = ProofStep("early_exit", "Early exit", _run, needs=[setup.STEP], final_only=True)
