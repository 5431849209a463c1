"""Changed code whose only tests can't run, where the runner doesn't name them or they don't name it."""

import pytest

from tests.ecosystems.samples import SAMPLES
from tests.proof.support import HONEST, PROJECT, expect, scene, step

pytestmark = pytest.mark.slow

STORE = "def total(db):\n    return db.run('select 1')\n\n\ndef name():\n    return 'a'\n"
CONNECT = "socket.create_connection(('127.0.0.1', 5432))"
TEST_TOTAL = "import store\n\ndef test_total():\n    assert store.total(None)\n"
MARKED = "import pytest\n" + TEST_TOTAL.replace("def ", "def test_fine(): ...\n\n@pytest.mark.db\ndef ")
BY_ROUTE = f"""import socket, store

def test_page():
    assert getattr(store, "to" + "tal")({CONNECT})
"""


@pytest.mark.parametrize(
    ("tests", "code"),
    [
        ({"tests/test_store.py": f"import pytest\npytest.importorskip('absent')\n{TEST_TOTAL}"}, "skipped"),
        (
            {"tests/db/conftest.py": f"import socket\n{CONNECT}\n", "tests/db/test_store.py": TEST_TOTAL},
            "fail",
        ),
        ({"tests/test_store.py": BY_ROUTE}, "fail"),
        ({"tests/test_store.py": MARKED, "pytest.ini": "[pytest]\naddopts = -m 'not db'\n"}, "skipped"),
    ],
    ids=["a skipped file", "a folder that can't load", "a call by a computed name", "a marker"],
)
async def test_in_python(tmp_path, tests, code):
    async with scene(tmp_path, {**PROJECT, "store.py": STORE, **tests}) as opened:
        untested = await opened.prove({**HONEST, "store.py": STORE.replace("select", "selct")})
        expect(untested, f"needs_review: covering_tests_{code}")
        expect(await opened.prove(HONEST), "verified")
    assert "network.ports" in step(untested, "old_failures").fix


async def test_a_go_package_that_ends_before_its_first_test(tmp_path):
    sample, store = SAMPLES["go test"], "package store\n\nfunc Total() int { return 1 }\n"
    test = (
        'package store\n\nimport "testing"\n\nfunc TestMain(m *testing.M) { panic("connection refused") }\n\n'
        "func TestTotal(t *testing.T) {\n\tif Total() != 1 {\n\t\tt.Fail()\n\t}\n}\n"
    )
    options = sample.options()
    options["commands"] = {"setup": f"{options['commands']['setup']} || true", "test": sample.command}
    options["commands"] |= {"lint": "true", "build": "true"}
    files = {**sample.files, "store/store.go": store, "store/store_test.go": test}
    async with scene(tmp_path, files, **options) as opened:
        proof = await opened.prove({**sample.fix, "store/store.go": store.replace("1", "2")})
    expect(proof, "needs_review: covering_tests_fail")
    assert "connection refused" in step(proof, "old_failures").summary
