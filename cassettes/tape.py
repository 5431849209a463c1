"""Plays a scenario through vcrpy, to record it or to replay it."""

import json
from pathlib import Path

import vcr
import yaml

from bot.github.app import App
from bot.github.transport import open_session
from cassettes.scenarios import SCENARIOS

FOLDER = Path(__file__).parent
KEPT_HEADERS = ("content-type", "link", "location")
PROSE = {"body", "message", "summary", "title"}
SECRET_FIELDS = {"download_url", "temp_clone_token"}
NO_TOKEN = {"token": "removed", "expires_at": "2999-01-01T00:00:00Z"}


def path_of(scenario, folder=FOLDER):
    return folder / f"{scenario}.yaml"


def about(scenario):
    """What the cassette was recorded against."""
    return yaml.safe_load(path_of(scenario).read_text())["about"]


def without_secrets(response):
    headers = {name: value for name, value in response["headers"].items() if name.lower() in KEPT_HEADERS}
    body = json.loads(response["body"]["string"] or "null", object_hook=without_tokens)
    return {
        **response,
        "headers": headers,
        "body": {"string": json.dumps(body).encode() if body is not None else b""},
    }


def without_tokens(fields):
    """An answer about a private repository holds short-lived keys to it."""
    return NO_TOKEN if "token" in fields else fields | dict.fromkeys(fields.keys() & SECRET_FIELDS)


def fields_of(request):
    """A request's JSON without its prose, which the snapshots in tests/report/ watch over."""
    body = request.body if isinstance(request.body, str | bytes) else json.dumps(request.body)
    return json.loads(body, object_hook=lambda fields: fields | dict.fromkeys(fields.keys() & PROSE))


async def play(scenario, about, private_key, record_mode, folder=FOLDER):
    """Gives the cassette. A replay fails on any request that differs from the recorded one."""
    options = {
        "record_mode": record_mode,
        "match_on": ["method", "uri", "fields"],
        "filter_headers": ["authorization"],
        "before_record_response": without_secrets,
    }
    recorder = vcr.VCR()
    recorder.register_matcher("fields", lambda one, other: fields_of(one) == fields_of(other))
    with recorder.use_cassette(str(path_of(scenario, folder)), **options) as cassette:
        async with open_session(about["api_url"]) as session:
            app = App(session, about["app_id"], private_key, about["api_url"])
            repo = app.repository(about["installation_id"], about["repository_id"], about["repository"])
            await SCENARIOS[scenario](repo, about["name"])
    return cassette
