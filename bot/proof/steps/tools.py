"""Lint, types and build: the gates that are judged by their findings, and not by test."""

from collections.abc import Callable
from functools import partial

from bot.core.config import CONFIG_PATH
from bot.core.proof import Finding, Step
from bot.core.reasons import Reason
from bot.core.text import count, named
from bot.proof.cases import CommandRun
from bot.proof.diagnostics import COMMONPLACE, Diagnostic, ProgramResult, commonplace, new_diagnostics
from bot.proof.finished import FullRun
from bot.proof.gate_runner import Overlay
from bot.proof.gates import as_findings, fails_on_base, step_of, switched_off, timed_out
from bot.proof.pipeline import ProofContext, ProofStep, StepResult
from bot.proof.steps import setup
from bot.proof.wording import gravest


async def _run(name: str, context: ProofContext) -> StepResult | None:
    if name in context.tools.switched_off:
        return StepResult(switched_off(name))
    if name not in context.tools.commands:
        return None
    return StepResult(await context.once(name, lambda: _with_both_settings(name, context)))


async def _with_both_settings(name: str, context: ProofContext) -> Step:
    """The gate's result. If the change edits the gate's settings, it must also pass with the old ones."""
    command, comparison = context.tools.commands[name], await context.comparison()
    step = await _judge(name, context, Overlay(comparison.new.commit))
    settings = await comparison.wiring(name, command) if step.status == "passed" else {}
    if not (files := await comparison.new.with_files(comparison.old, [], settings)):
        return step
    strict = await _judge(name, context, Overlay(comparison.new.commit, files))
    if strict.status == "passed":
        return step
    message = f"This changes what the {name} command checks."
    findings = [Finding(message=message, path=path, diff=await comparison.diff(path)) for path in settings]
    return strict.but(
        status="needs_review",
        code=Reason.GATE_CONFIG_CHANGED,
        summary=f"`{command}` passes only with the change to {named(sorted(settings))}.",
        fix="Check that these settings are meant to change.",
        findings=gravest([each.but(level="warning") for each in findings + strict.findings]),
    )


async def _own_run(name: str, context: ProofContext, overlay: Overlay) -> CommandRun:
    """A run that fails is made again if the base's has opened further hosts since it began."""
    tools = context.tools
    hosts = tools.workspace.learned_hosts
    run = await tools.runner.gate(name, tools.commands[name], overlay)
    if run.succeeded or not tools.workspace.blocked_hosts:
        return run
    await tools.baseline.why_not_run(name)
    if tools.workspace.learned_hosts == hosts:
        return run
    return await tools.runner.gate(name, tools.commands[name], overlay)


async def _judge(name: str, context: ProofContext, overlay: Overlay) -> Step:
    tools, comparison = context.tools, await context.comparison()
    run = await _own_run(name, context, overlay)
    if run.succeeded:
        return step_of(name, run, "passed", f"`{run.command}` passed.")
    obstacle = await tools.baseline.why_not_run(name)
    if run.timed_out and not obstacle:
        return timed_out(name, run)
    baseline = await tools.baseline.of(name)
    deleted = comparison.changed - (await comparison.new.entries()).keys()
    # A linter that Ralph found may have more rules switched on here than where the project runs it.
    is_found_linter = name == "lint" and not tools.workspace.config.commands.lint
    ignored = commonplace(baseline.remarks or []) if is_found_linter and not baseline.succeeded else set()
    new_in = partial(new_diagnostics, deleted=deleted, ignored=ignored)
    new = new_in(baseline.remarks or [], run.remarks or [])
    # Of a command's several tools, one may run and find fault with the change.
    if obstacle and (baseline.was_cut_short or not any(path in comparison.changed for path, _, _ in new)):
        return _left_out(name, run, obstacle)
    comparable = bool(baseline.remarks) and run.remarks is not None
    if new and comparable and not baseline.succeeded:
        # On the base, one program's findings may have hidden those of another.
        old = _findings_of(await _failures_on_base(name, context))
        new = new if new_in(old, run.remarks or []) else []
    if baseline.succeeded or (comparable and (new or not run.remarks)):
        besides = "" if baseline.succeeded else ", and not as it does on the base"
        summary = f"`{run.command}` {run.ending}{besides}."
        return step_of(name, run, "failed", summary, code=Reason(f"{name}_failed"), findings=as_findings(new))
    if not comparable:
        return fails_on_base(name, run)
    step = await _behind_old_findings(name, context, overlay, run, new_in)
    if ignored and step.status == "passed":
        return step.but(
            summary=f"{step.summary} Rules that it breaks {COMMONPLACE} times or more don't count."
        )
    return step


async def _behind_old_findings(
    name: str,
    context: ProofContext,
    overlay: Overlay,
    run: CommandRun,
    new_in: Callable[[list[Diagnostic], list[Diagnostic]], list[Diagnostic]],
) -> Step:
    """The result of a gate that shows only old findings, which may have kept it from showing more."""
    runner, comparison = context.tools.runner, await context.comparison()
    full = FullRun(runner, name, run.command, overlay)
    now, old = list((await full.failures()).values()), (await context.tools.baseline.of(name)).remarks or []
    found = _findings_of(now)
    if len(now) > 1 or new_in(old, found):
        if not (before := await _failures_on_base(name, context)):
            return fails_on_base(name, run)
        old = _findings_of(before)
        if (new := new_in(old, found)) or len(now) > len(before):
            summary = f"`{run.command}` stops at an old finding, which hides a new failure later in it."
            failed = run.but(log=(await full.run()).log)
            return step_of(
                name, failed, "failed", summary, code=Reason(f"{name}_failed"), findings=as_findings(new)
            )
    if reason := await full.why_unfinished(comparison.changed):
        workspace = context.tools.workspace
        if name == "build" and not (workspace.config.commands.build or workspace.detection.job):
            return _left_out(name, run, f"`{run.command}` fails on the base too, and no workflow runs it.")
        summary = f"`{run.command}` fails on the base too, and may not have finished: {reason}."
        return fails_on_base(name, run).but(summary=summary)
    summary = f"Nothing new: it fails on the base too, with {count(len(old), 'finding')}."
    return step_of(name, run, "passed", summary)


def _left_out(name: str, run: CommandRun, why: str) -> Step:
    fix = f"To have it checked, set `commands.{name}` in {CONFIG_PATH} to a command that works."
    return step_of(name, run, "not_applicable", f"Not run. {why}", code=Reason.GATE_CANNOT_RUN, fix=fix)


async def _failures_on_base(name: str, context: ProofContext) -> list[ProgramResult]:
    """Each program of the gate that fails on the base, when none keeps the next from running."""
    tools = context.tools
    full = FullRun(tools.runner, name, tools.commands[name], Overlay((await context.comparison()).old.commit))
    return list((await tools.shared.once((name, "full run on the base"), full.failures)).values())


def _findings_of(programs: list[ProgramResult]) -> list[Diagnostic]:
    return [each for program in programs for each in program.diagnostics]


LINT = ProofStep("lint", "Lint", partial(_run, "lint"), needs=[setup.STEP])
TYPECHECK = ProofStep("typecheck", "Types", partial(_run, "typecheck"), needs=[setup.STEP])
BUILD = ProofStep("build", "Build", partial(_run, "build"), needs=[setup.STEP])
