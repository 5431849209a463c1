"""Workflows, their runs and logs."""

from bot.demo.github.actions import FakeWorkflowRun
from bot.demo.github.common import Json, first, not_found
from bot.demo.github.web import ApiCall, ApiReply, Routes
from bot.demo.github.workflows import dispatch, find_workflow

route = Routes()

LOG_LINK_SECONDS = 60


def _runs(call: ApiCall) -> list[FakeWorkflowRun]:
    return sorted([*call.repo.runs, *call.repo.ci_runs], key=lambda run: -run.id)


def _run(call: ApiCall) -> FakeWorkflowRun:
    return first(run for run in _runs(call) if run.id == call.number("id"))


@route("GET ~/actions/workflows/{workflow}", "actions:read")
def get_workflow(call: ApiCall) -> Json:
    return find_workflow(call.repo, call.path["workflow"])


@route("POST ~/actions/workflows/{workflow}/dispatches", "actions:write")
def dispatch_workflow(call: ApiCall) -> ApiReply:
    dispatch(call.repo, call.path["workflow"], call.required("ref"), call.body.get("inputs", {}), call.by)
    return ApiReply(status=204)


@route("GET ~/actions/workflows/{workflow}/runs", "actions:read")
def list_runs_of_workflow(call: ApiCall) -> ApiReply:
    path = find_workflow(call.repo, call.path["workflow"])["path"]
    since = call.query.get("created", "").removeprefix(">=")
    found = [
        run
        for run in _runs(call)
        if (run.path, run.event) == (path, call.query.get("event", run.event)) and run.created_at >= since
    ]
    return call.page(found, FakeWorkflowRun.json, "workflow_runs")


@route("GET ~/actions/runs/{id}", "actions:read")
def get_run(call: ApiCall) -> Json:
    return _run(call).json()


@route("POST ~/actions/runs/{id}/cancel", "actions:write")
def cancel_run(call: ApiCall) -> ApiReply:
    _run(call).cancel()
    return ApiReply({}, 202)


@route("GET ~/actions/jobs/{id}/logs", "actions:read")
def get_log(call: ApiCall) -> ApiReply:
    run = first(run for run in _runs(call) if run.job_id == call.number("id"))
    if not run.conclusion:
        raise not_found()
    stamp = run.updated_at.replace("Z", ".0000000Z")
    log = "".join(f"{stamp} {line}\n" for line in run.shown_log.splitlines()).encode("utf-8-sig")
    link = call.github.site.signed_link("job-logs.txt", log, "text/plain", LOG_LINK_SECONDS)
    return ApiReply(status=302, headers={"Location": link})
