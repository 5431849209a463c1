"""A database that a repository's CI starts for its tests, and how to start it for Ralph."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bot.core.config import Config
from bot.core.text import named


@dataclass(frozen=True)
class CiService:
    """Its values are checked when they are read: none holds a secret or an expression."""

    title: str
    """Such as PostgreSQL."""
    name: str
    """Its key under `services`."""
    image: str
    port: int
    """Where tests reach it on loopback."""
    inner_port: int
    """Where it listens in its container."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The container's variables."""
    health_options: str = ""
    left_out: tuple[str, ...] = ()
    """The container's variables whose values are secret or unknown."""

    def __str__(self) -> str:
        return f"{self.title} on port {self.port}"

    @property
    def _port_mapping(self) -> str:
        return f"127.0.0.1:{self.port}:{self.inner_port}"

    @property
    def docker_command(self) -> str:
        variables = [word for name, value in self.env.items() for word in ("-e", f"{name}={value}")]
        return shlex.join(["docker", "run", "--rm", "-d", "-p", self._port_mapping, *variables, self.image])

    def as_yaml(self) -> Iterator[str]:
        """The lines of its entry under a job's `services`."""
        is_pinned = re.search(r":(?!latest$)[^/]+$", self.image)
        yield f"{self.name}:"
        yield f"  image: {json.dumps(self.image)}" + (
            "" if is_pinned else " # zizmor: ignore[unpinned-images]"
        )
        yield f'  ports: ["{self._port_mapping}"]'
        if self.env:
            yield "  env:"
            yield from (f"    {name}: {json.dumps(value)}" for name, value in self.env.items())
        if self.health_options:
            yield f"  options: {json.dumps(self.health_options)}"


@dataclass(frozen=True)
class DeclaredServices:
    """The services of one job of CI."""

    services: Sequence[CiService] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """The variables by which the tests find them."""
    source: str = ""
    """The workflow's path."""

    @property
    def config(self) -> dict[str, Any]:
        """The settings of Ralph's config that let tests use the services."""
        ports = {"network": {"ports": [each.port for each in self.services]}} if self.services else {}
        return ports | ({"env": dict(self.env)} if self.env else {})

    def unopened(self, config: Config) -> list[CiService]:
        """The services whose ports the config doesn't list."""
        return [each for each in self.services if each.port not in config.network.ports]


NO_SERVICES = DeclaredServices()


def listing(services: Sequence[object]) -> str:
    """Such as "PostgreSQL on port 5432 and Redis on port 6379"."""
    return named(list(map(str, services)), quote=str)
