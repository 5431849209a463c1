"""The lint, typecheck and build gates, which are judged by their findings and not by test."""

from dataclasses import dataclass

from bot.core.proof import Finding, Step, StepName
from bot.core.reasons import Reason
from bot.core.text import count, named
from bot.proof.baseline import Baseline
from bot.proof.comparison import Comparison
from bot.proof.diagnostics import new_diagnostics
from bot.proof.gate_runner import GateRunner, Overlay
from bot.proof.gates import as_findings, fails_on_base, step_of, timed_out
from bot.proof.wording import gravest


@dataclass(frozen=True)
class ToolGate:
    name: StepName
    command: str
    bench: GateRunner
    baseline: Baseline
    sides: Comparison

    async def judge(self) -> Step:
        """A gate whose settings were changed must also pass with the old ones."""
        sides = self.sides
        step = await self._judge(Overlay(sides.new.commit))
        settings = await sides.wiring(self.name, self.command) if step.status == "passed" else {}
        if not (overlay := await sides.new.with_files(sides.old, [], settings)):
            return step
        strict = await self._judge(Overlay(sides.new.commit, overlay))
        if strict.status == "passed":
            return step
        message = f"This changes what the {self.name} command checks."
        findings = [Finding(message=message, path=path, diff=await sides.diff(path)) for path in settings]
        return strict.but(
            status="needs_review",
            code=Reason.GATE_CONFIG_CHANGED,
            summary=f"`{self.command}` passes only with the change to {named(sorted(settings))}.",
            fix="Check that these settings are meant to change.",
            findings=gravest([each.but(level="warning") for each in findings + strict.findings]),
        )

    async def _judge(self, subject: Overlay) -> Step:
        name, run = self.name, await self.bench.gate(self.name, self.command, subject)
        if run.succeeded:
            return step_of(name, run, "passed", f"`{run.command}` passed.")
        if run.timed_out:
            return timed_out(name, run)
        baseline = await self.baseline.of(name)
        deleted = self.sides.changed - (await self.sides.new.entries()).keys()
        new = new_diagnostics(baseline.remarks or [], run.remarks or [], deleted)
        comparable = bool(baseline.remarks) and run.remarks is not None
        if baseline.succeeded or (comparable and (new or not run.remarks)):
            besides = "" if baseline.succeeded else ", and not as it does on the base"
            summary = f"`{run.command}` {run.ending}{besides}."
            return step_of(
                name, run, "failed", summary, code=Reason(f"{name}_failed"), findings=as_findings(new)
            )
        if not comparable:
            return fails_on_base(name, run)
        summary = (
            f"Nothing new: it fails on the base too, with {count(len(baseline.remarks or []), 'finding')}."
        )
        return step_of(name, run, "passed", summary)
