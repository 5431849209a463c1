"""Workflows, their runs and their logs. A workflow is named by its path or its file name."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from posixpath import basename

import aiohttp

from bot.github.errors import Refused
from bot.github.models import Workflow, WorkflowRun
from bot.github.transport import Transport

CLOCK_SKEW_SECONDS = 300


@dataclass(frozen=True)
class Actions:
    api: Transport

    async def workflow(self, workflow: str) -> Workflow | None:
        found = await self.api.find("/actions/workflows/{file}", file=basename(workflow))
        return Workflow.model_validate(found) if found else None

    async def dispatch(self, workflow: str, branch: str, inputs: Mapping[str, str]) -> None:
        path = "/actions/workflows/{file}/dispatches"
        await self.api.write("POST", path, {"ref": branch, "inputs": inputs}, file=basename(workflow))

    async def run(self, run_id: int) -> WorkflowRun | None:
        found = await self.api.find("/actions/runs/{id}", id=run_id)
        return WorkflowRun.model_validate(found) if found else None

    async def dispatched_runs(self, workflow: str, title: str, since: float) -> list[WorkflowRun]:
        """The runs with this title, newest first. `since` is in seconds since the epoch."""
        start = datetime.fromtimestamp(since - CLOCK_SKEW_SECONDS, UTC)
        pages = self.api.pages(
            "/actions/workflows/{file}/runs{?event,created}",
            key="workflow_runs",
            file=basename(workflow),
            event="workflow_dispatch",
            created=f">={start:%Y-%m-%dT%H:%M:%SZ}",
        )
        return [WorkflowRun.model_validate(run) async for run in pages if run["display_title"] == title]

    async def cancel(self, run_id: int) -> None:
        """Cancels a run, unless it has ended."""
        try:
            await self.api.write("POST", "/actions/runs/{id}/cancel", None, id=run_id)
        except Refused as error:
            if error.status not in (404, 409):
                raise

    async def log_tail(self, job_id: int, size: int) -> str:
        """The last `size` bytes of a job's log. A job's id is that of its check run."""

        async def read(response: aiohttp.ClientResponse) -> str:
            tail = b""
            async for chunk in response.content.iter_any():
                tail = (tail + chunk)[-size:]
            return tail.decode(errors="replace")

        return await self.api.stream("/actions/jobs/{id}/logs", read, id=job_id)
