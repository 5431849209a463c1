"""`/metrics`, for Prometheus. It names no repository or person."""

import hmac
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from bot.core.outcomes import Outcome
from bot.server.services import Services
from bot.server.tally import WEBHOOK_BUCKETS, Tally
from bot.store import census
from bot.store.records import RunState


def metrics_route(services: Services, token: str) -> web.RouteDef:
    async def metrics(request: web.Request) -> web.Response:
        shown = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(shown, f"Bearer {token}".encode()):
            raise web.HTTPUnauthorized(text="Send RALPH_METRICS_TOKEN as a bearer token.")
        registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Figures(services.tally, await services.database.read(census.take)))
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    return web.get("/metrics", metrics)


@dataclass(eq=False)
class _Figures(Collector):
    tally: Tally
    census: census.Census

    def collect(self) -> Iterator[Metric]:
        tally, stored = self.tally, self.census
        counter, gauge = CounterMetricFamily, GaugeMetricFamily
        yield _by(counter, "ralph_webhooks", "Webhooks answered", "status", tally.webhooks)
        yield _by(counter, "ralph_github_requests", "Calls to GitHub", "status", tally.github_requests)
        yield _by(counter, "ralph_incidents", "Things that went wrong", "kind", tally.incidents)
        within = zip(WEBHOOK_BUCKETS, accumulate(tally.webhooks_by_bucket), strict=True)
        buckets = [(str(bound).replace("inf", "+Inf"), count) for bound, count in within]
        yield HistogramMetricFamily(
            "ralph_webhook_seconds", "Time to answer a webhook", buckets, tally.webhook_seconds
        )
        active = {state: stored.active.get(state, 0) for state in get_args(RunState) if state != "done"}
        yield _by(gauge, "ralph_active_runs", "Runs that have not ended", "state", active)
        ended = {outcome.value: stored.ended.get(outcome.value, 0) for outcome in Outcome}
        yield _by(counter, "ralph_ended_runs", "Runs that have ended", "outcome", ended)
        yield _by(gauge, "ralph_jobs", "Issues that need the server", "condition", stored.jobs)
        yield gauge("ralph_longest_wait_seconds", "Of the job that has been due longest", stored.longest_wait)


def _by(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    meaning: str,
    label: str,
    values: Mapping[str, int],
) -> Metric:
    family = kind(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
