"""A PostgreSQL of the tests' own, and the fixtures that run a test on either database."""

import itertools
import os
import pwd
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest

from tests.support.tools import tool

both_databases = pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)
on_postgres = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


class Postgres:
    """It is reached through a socket in a private folder."""

    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count()

    def run(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as admin:
            admin.execute(statement)

    def new_database(self):
        name = f"ralph_{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name}")
        return self._url(name)

    @contextmanager
    def outage(self, url):
        name = url.partition("?")[0].rpartition("/")[2]
        self.run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        self.run(f"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '{name}'")
        try:
            yield
        finally:
            self.run(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    def _url(self, name):
        return f"postgres://ralph@/{name}?host={self.folder}"


@contextmanager
def running_postgres(durable=False, port=None):
    """With `port`, it listens there on loopback too."""
    # Pytest's own folders are too deep for a socket's name, and closed to other users.
    with TemporaryDirectory(prefix="ralph-pg-", dir="/tmp") as name:
        folder, account = Path(name), {}
        if os.geteuid() == 0:  # as which PostgreSQL refuses to run
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        data, log = folder / "data", folder / "log"
        create = [
            tool("initdb"),
            "--no-sync",
            "--auth=trust",
            "--username=ralph",
            "--no-locale",
            "-E",
            "UTF8",
        ]
        subprocess.run([*create, data], check=True, stdout=subprocess.DEVNULL, cwd=folder, **account)
        command = [tool("postgres"), "-D", data, "-k", folder, f"--fsync={durable}"]
        address = ["-p", str(port)] if port else []
        command += ["-h", "127.0.0.1" if port else "", *address]
        is_ready = [tool("pg_isready"), "--quiet", "--host", folder, "-U", "ralph", *address]
        with log.open("w") as output:
            server = subprocess.Popen(command, stderr=output, cwd=folder, **account)
        try:
            while subprocess.run(is_ready).returncode:
                assert server.poll() is None, log.read_text()
                time.sleep(0.05)
            yield Postgres(folder)
        finally:
            server.send_signal(signal.SIGQUIT)
            server.wait()


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run every test of the server on PostgreSQL")


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as running:
        yield running


@pytest.fixture
def database_url(request, monkeypatch):
    """DATABASE_URL, which it sets. None means SQLite in the state folder."""
    default = "postgresql" if request.config.getoption("--postgres") else "sqlite"
    if getattr(request, "param", default) == "sqlite":
        return None
    url = request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("DATABASE_URL", url)
    return url
