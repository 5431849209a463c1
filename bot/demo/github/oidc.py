"""The identity tokens of Actions jobs, issued from where GitHub Enterprise Server issues them."""

import time
import uuid
from typing import TYPE_CHECKING

import jwt
from jwt.algorithms import RSAAlgorithm

from bot.demo.github.accounts import signing_key
from bot.demo.github.common import Json

if TYPE_CHECKING:
    from bot.demo.github.actions import FakeWorkflowRun

ISSUER_PATH = "/_services/token"
REQUEST_PATH = "/_services/pipelines/idtoken"
KEY_ID = "stand-in"
LIFETIME_SECONDS = 300


def claims(run: "FakeWorkflowRun", audience: str) -> Json:
    repo, now, ref = run.repo, int(time.time()), f"refs/heads/{run.branch}"
    return {
        "iss": run.github.url + ISSUER_PATH,
        "aud": audience,
        "sub": f"repo:{repo.full_name}:ref:{ref}",
        "jti": str(uuid.uuid4()),
        "iat": now,
        "nbf": now - LIFETIME_SECONDS,
        "exp": now + LIFETIME_SECONDS,
        "repository": repo.full_name,
        "repository_id": str(repo.id),
        "repository_owner": repo.owner.login,
        "repository_owner_id": str(repo.owner.id),
        "repository_visibility": "private" if repo.private else "public",
        "run_id": str(run.id),
        "run_number": str(run.number),
        "run_attempt": str(run.attempt),
        "check_run_id": str(run.job_id),
        "actor": run.actor.login,
        "actor_id": str(run.actor.id),
        "event_name": run.event,
        "ref": ref,
        "ref_type": "branch",
        "sha": run.sha,
        "head_ref": "",
        "base_ref": "",
        "runner_environment": "github-hosted",
        "workflow": run.name,
        "workflow_ref": run.workflow_ref,
        "workflow_sha": run.sha,
        "job_workflow_ref": run.workflow_ref,
        "job_workflow_sha": run.sha,
    }


def sign(payload: Json, forged: bool) -> str:
    return jwt.encode(payload, signing_key("forger" if forged else "oidc"), "RS256", {"kid": KEY_ID})


def key_set() -> Json:
    key = RSAAlgorithm.to_jwk(signing_key("oidc").public_key(), as_dict=True)
    return {"keys": [{**key, "kid": KEY_ID, "alg": "RS256", "use": "sig"}]}
