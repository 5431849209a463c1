"""Workflows, their runs, jobs and logs."""

from bot.demo.github.actions import WorkflowRun
from bot.demo.github.common import Json, first, not_found
from bot.demo.github.web import Call, Reply, Routes
from bot.demo.github.workflows import dispatch, find_workflow, list_workflows

route = Routes()

LOG_LINK_SECONDS = 60


def _runs(call: Call) -> list[WorkflowRun]:
    return sorted([*call.repo.runs, *call.repo.ci_runs], key=lambda run: -run.id)


def _run(call: Call) -> WorkflowRun:
    return first(run for run in _runs(call) if run.id == call.number("id"))


def _run_of_job(call: Call) -> WorkflowRun:
    return first(run for run in _runs(call) if run.job_id == call.number("id"))


def _matching_runs(call: Call, runs: list[WorkflowRun]) -> Reply:
    def matches(run: WorkflowRun) -> bool:
        facts = {"actor": run.actor.login, "branch": run.branch, "event": run.event, "head_sha": run.sha}
        return (
            all(call.query.get(key, value) == value for key, value in facts.items())
            and call.query.get("status", run.status) in (run.status, run.conclusion)
            and int(call.query.get("check_suite_id", run.suite_id)) == run.suite_id
        )

    return call.page([run for run in runs if matches(run)], WorkflowRun.json, "workflow_runs")


@route("GET ~/actions/workflows", "actions:read")
def get_workflows(call: Call) -> Reply:
    return call.page(list_workflows(call.repo), dict, "workflows")


@route("GET ~/actions/workflows/{workflow}", "actions:read")
def get_workflow(call: Call) -> Json:
    return find_workflow(call.repo, call.path["workflow"])


@route("POST ~/actions/workflows/{workflow}/dispatches", "actions:write")
def dispatch_workflow(call: Call) -> Reply:
    run = dispatch(
        call.repo, call.path["workflow"], call.required("ref"), call.body.get("inputs", {}), call.by
    )
    if call.body.get("return_run_details") and call.github.returns_run_details:
        return Reply({"workflow_run_id": run.id, "run_url": run.url, "html_url": run.html_url})
    return Reply(status=204)


@route("GET ~/actions/workflows/{workflow}/runs", "actions:read")
def list_runs_of_workflow(call: Call) -> Reply:
    path = find_workflow(call.repo, call.path["workflow"])["path"]
    return _matching_runs(call, [run for run in _runs(call) if run.path == path])


@route("GET ~/actions/runs", "actions:read")
def list_runs(call: Call) -> Reply:
    return _matching_runs(call, _runs(call))


@route("GET ~/actions/runs/{id}", "actions:read")
def get_run(call: Call) -> Json:
    return _run(call).json()


@route("POST ~/actions/runs/{id}/cancel", "actions:write")
@route("POST ~/actions/runs/{id}/force-cancel", "actions:write")
def cancel_run(call: Call) -> Reply:
    _run(call).cancel()
    return Reply({}, 202)


@route("GET ~/actions/runs/{id}/jobs", "actions:read")
def list_jobs(call: Call) -> Reply:
    return call.page([_run(call)], WorkflowRun.job_json, "jobs")


@route("GET ~/actions/jobs/{id}", "actions:read")
def get_job(call: Call) -> Json:
    return _run_of_job(call).job_json()


@route("GET ~/actions/jobs/{id}/logs", "actions:read")
def get_log(call: Call) -> Reply:
    run = _run_of_job(call)
    if not run.conclusion:
        raise not_found()
    stamp = run.updated_at.replace("Z", ".0000000Z")
    log = "".join(f"{stamp} {line}\n" for line in run.shown_log.splitlines()).encode("utf-8-sig")
    link = call.github.site.signed_link("job-logs.txt", log, "text/plain", LOG_LINK_SECONDS)
    return Reply(status=302, headers={"Location": link})
