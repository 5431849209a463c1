"""Reads the databases under a job's `services`, and points the job's variables at them on loopback.

What it gives is written into Ralph's workflow, so it takes only what it knows, and only as plain text.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.core.services import CiService
from bot.ecosystems.calls import UNKNOWN
from bot.ecosystems.project import listed, table

MOST_SERVICES = 10
LOOPBACK = "127.0.0.1"
"""Not `localhost`, by which MySQL's clients mean a socket file."""


class _Database(NamedTuple):
    title: str
    images: str
    """A regular expression for the last part of its images' names."""
    port: int
    without_password: Mapping[str, str]
    """The variable that lets its container start when a password is left out."""


_DATABASES = (
    _Database(
        "PostgreSQL",
        "postgres(ql)?|postgis|pgvector|timescaledb(-ha)?",
        5432,
        {"POSTGRES_HOST_AUTH_METHOD": "trust"},
    ),
    _Database("MySQL", "(mysql|percona)(-server)?|mariadb", 3306, {"MYSQL_ALLOW_EMPTY_PASSWORD": "yes"}),
    _Database("Redis", "redis(-stack(-server)?)?|valkey", 6379, {}),
)
_IMAGE = re.compile(
    r"(?P<owner>\w[\w.:-]*/)?([\w.-]+/)*(?P<name>\w[\w.-]*)(:[\w.-]+)?(@sha256:\w+)?", re.ASCII
)
_NAME = re.compile(r"[A-Za-z_][\w-]{0,99}", re.ASCII)
_VARIABLE = re.compile(r"[A-Za-z_]\w{0,99}", re.ASCII)
_PORTS = re.compile(r"(?:(?:[\d.]+:)?([0-9]{0,5}):)?([0-9]{1,5})(?:/tcp)?")
_HEALTH_OPTION = re.compile(r"--health-(cmd|interval|timeout|retries|start-period)")
_ABOUT_A_DATABASE = re.compile(
    r"^PG|(^|_)(DB|PG|DSN)(_|$|HOST|PORT|USER|PASS|NAME)|DATABASE|POSTGRES|SQL|MARIADB|REDIS|VALKEY",
    re.IGNORECASE,
)


def read_services(declared: Mapping[str, Any], *, in_container: bool) -> list[CiService]:
    """The databases among a job's `services`, whose expressions have been filled in."""
    found: list[CiService] = []
    for name, entry in declared.items():
        entry = entry if isinstance(entry, dict) else {"image": entry}
        image = _IMAGE.fullmatch(str(entry.get("image")).strip()[:300])
        if not (image and _NAME.fullmatch(str(name))) or len(found) == MOST_SERVICES:
            continue
        database = next((each for each in _DATABASES if _is_database(each, image["name"], entry)), None)
        is_private = "credentials" in entry and "." in (image["owner"] or "")
        if not database or is_private:
            continue
        port, inner = _ports(entry, database.port)
        # Steps in a container reach a service by its name, at the service's own port.
        port = inner if in_container else port
        while any(each.port == port for each in found):
            port += 1
        options = list(_options(str(entry.get("options") or "")))
        given = dict(value.partition("=")[::2] for flag, value in options if flag in ("-e", "--env"))
        given |= table(entry, "env")
        env = _plain_variables(given)
        left_out = tuple(str(key) for key in given if key not in env and _VARIABLE.fullmatch(str(key)))
        env |= database.without_password if any("PASSWORD" in key for key in left_out) else {}
        found.append(CiService(database.title, name, image[0], port, inner, env, _health(options), left_out))
    return found


def _is_database(database: _Database, image: str, entry: Mapping[str, Any]) -> bool:
    """A longer name, such as `postgres-ssl` or `redis-exporter`, counts only with the database's own port."""
    has_port = _ports(entry, 0)[1] == database.port
    return bool(re.fullmatch(database.images, image) or (has_port and re.search(database.images, image)))


def ports_context(services: Sequence[CiService]) -> dict[str, Any]:
    """The `job` context, by which steps ask for a service's port."""
    return {"services": {each.name: {"ports": {str(each.inner_port): str(each.port)}} for each in services}}


def on_loopback(env: Mapping[str, str], services: Sequence[CiService]) -> dict[str, str]:
    """The variables of a job in a container, with loopback in place of each service's host name."""
    found = dict(env)
    for service in services:
        host, port = re.escape(service.name), rf":{service.inner_port}\b"
        # In `postgres://postgres:postgres@postgres/postgres`, only the fourth is the host.
        address = rf"(?:(?<=@)|(?<=//)|(?<=tcp\()){host}(?:{port})?(?![\w.:-]|[^/\s]*@)|^{host}{port}$"
        keyword = rf"(?i)(\b(?:host|server)=){host}(?![\w.-])"
        for name, value in found.items():
            if value == service.name and re.search("HOST|SERVER|ADDR", name.upper()):
                value = LOOPBACK
            value = re.sub(address, f"{LOOPBACK}:{service.port}", value)
            found[name] = re.sub(keyword, rf"\g<1>{LOOPBACK}", value)
    return found


def variables_for(services: Sequence[CiService], env: Mapping[str, str]) -> dict[str, str]:
    """Those of a job's variables that are about a database, or that name one of these ports."""
    ports = re.compile(rf"\b({'|'.join(str(each.port) for each in services)})\b")
    return {
        name: value
        for name, value in _plain_variables(env).items()
        if _ABOUT_A_DATABASE.search(name) or ports.search(value)
    }


def _plain_variables(env: Mapping[Any, Any]) -> dict[str, str]:
    return {name: value for name, value in env.items() if _VARIABLE.fullmatch(str(name)) and _is_plain(value)}


def _is_plain(value: object) -> bool:
    """Whether it is known text that JSON and YAML quote alike, and in which GitHub finds no expression."""
    if not (isinstance(value, str) and len(value) <= 5000 and value.replace("\n", "").isprintable()):
        return False
    return max(value, default="") <= "\uffff" and UNKNOWN not in value and "${{" not in value


def _ports(entry: Mapping[str, Any], usual: int) -> tuple[int, int]:
    """The port on the runner and the one in the container. A port for GitHub to pick is made equal."""
    written = filter(None, (_PORTS.fullmatch(each.strip()) for each in listed(entry.get("ports"))))
    pairs = [(int(found[1] or 0) or int(found[2]), int(found[2])) for found in written]
    valid = [pair for pair in pairs if all(0 < port < 2**16 - MOST_SERVICES for port in pair)]
    return min(valid, key=lambda pair: pair[1] != usual, default=(usual, usual))


def _options(text: str) -> Iterator[tuple[str, str]]:
    """Each of Docker's options with its value."""
    try:
        words = shlex.split(text[:5000])
    except ValueError:
        return
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("-"):
            flag, sign, value = word.partition("=")
            yield flag, value if sign else following


def _health(options: Sequence[tuple[str, str]]) -> str:
    """The health check alone. Other options could mount the runner's files or lift the container's limits."""
    health = [(flag, value) for flag, value in options if _HEALTH_OPTION.fullmatch(flag)]
    if not all(_is_plain(value) and not re.search(r'["\\\n]', value) for _, value in health):
        return ""
    # The runner knows only double quotes.
    return " ".join(f"{flag} {value}" if value.isalnum() else f'{flag} "{value}"' for flag, value in health)
