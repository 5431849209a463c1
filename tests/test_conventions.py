"""Rules for the project's own code and tests that no linter knows."""

import ast
import socket
import subprocess
from collections import defaultdict

import pytest

from tests.support import tiers
from tests.support.tools import ROOT, tool


def test_no_class_name_stands_twice():
    places = defaultdict(list)
    for file in (ROOT / "bot").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{file.relative_to(ROOT)}:{node.lineno}")

    assert "Config" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}


@pytest.mark.parametrize(
    ("action", "refusal"),
    [
        (lambda: subprocess.run(["/bin/true"]), "start true"),
        (lambda: socket.create_server(("127.0.0.1", 0)), "listen on a socket"),
        (lambda: tool("openapi"), "use openapi"),
    ],
)
def test_a_quick_test_may_do_nothing_slow(action, refusal, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(pytest.fail.Exception, match=refusal):
        patch.setattr(tiers, "_refusals", [])
        action()
