"""What the server counts, and `/metrics`, where Prometheus reads it. It names no repository or person."""

import hmac
from typing import get_args

import prometheus_client as prometheus
from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from bot.core.outcomes import Outcome
from bot.core.run_states import RunState
from bot.store import census
from bot.store.database import Database

WEBHOOK_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0)

# The stored counts are read afresh for each scrape, and a new time of creation would look like a reset.
prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    """What this process has counted since it started."""

    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        prometheus.ProcessCollector(registry=own)
        self.webhooks = Counter("ralph_webhooks", "Webhooks answered", ["status"], registry=own)
        self.webhook_seconds = Histogram(
            "ralph_webhook_seconds", "Time to answer a webhook", buckets=WEBHOOK_BUCKETS, registry=own
        )
        self.github_requests = Counter("ralph_github_requests", "Calls to GitHub", ["status"], registry=own)
        self.incidents = Counter("ralph_incidents", "Things that went wrong", ["kind"], registry=own)

    def route(self, database: Database, token: str) -> web.RouteDef:
        async def metrics(request: web.Request) -> web.Response:
            shown = request.headers.get("Authorization", "").encode(errors="replace")
            if not hmac.compare_digest(shown, f"Bearer {token}".encode()):
                raise web.HTTPUnauthorized(text="Send RALPH_METRICS_TOKEN as a bearer token.")
            registries = (self._registry, _of_all_replicas(await database.read(census.take)))
            body = b"".join(map(prometheus.generate_latest, registries))
            return web.Response(body=body, headers={"Content-Type": prometheus.CONTENT_TYPE_LATEST})

        return web.get("/metrics", metrics)


def _of_all_replicas(stored: census.Census) -> CollectorRegistry:
    registry = CollectorRegistry()
    active = Gauge("ralph_active_runs", "Runs that have not ended", ["state"], registry=registry)
    ended = Counter("ralph_ended_runs", "Runs that have ended", ["outcome"], registry=registry)
    jobs = Gauge("ralph_jobs", "Issues that need the server", ["condition"], registry=registry)
    wait = Gauge("ralph_longest_wait_seconds", "Of the job that has been due longest", registry=registry)
    for state in set(get_args(RunState)) - {"done"}:
        active.labels(state).set(stored.active.get(state, 0))
    for outcome in Outcome:
        ended.labels(outcome.value).inc(stored.ended.get(outcome.value, 0))
    for condition, count in stored.jobs.items():
        jobs.labels(condition).set(count)
    wait.set(stored.longest_wait)
    return registry
