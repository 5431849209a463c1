import pytest

from bot.core.services import CiService
from bot.ecosystems.cases import Case
from bot.proof.cases import CommandRun
from bot.proof.services import AbsentService, ServiceMissing, refuse_set_up_without, warning_without

POSTGRES = AbsentService(5433, False, CiService("PostgreSQL", "db", "postgres:16", 5433, 5432))
REDIS = AbsentService(6379, False, CiService("Redis", "cache", "redis:7", 6379, 6379))
LISTED = AbsentService(9000, True, None)
REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:5433"


def run_with(error, passing):
    cases = [Case(id=str(number), status="passed") for number in range(passing)]
    failing = Case(id="a", status="failed", message=error)
    return CommandRun(command="make test", exit_code=0).with_cases([*cases, failing])


@pytest.mark.parametrize(
    ("absent", "error", "passing", "reason"),
    [
        ([POSTGRES, REDIS], REFUSED, 1, "needs PostgreSQL on port 5433, and can't reach that"),
        ([POSTGRES, REDIS], "Connection refused", 0, "port 5433 and Redis on port 6379"),
        ([LISTED], "read ECONNRESET", 9, "needs the service on port 9000, and nothing listens there"),
    ],
)
def test_tests_that_need_an_absent_service_block_the_run(absent, error, passing, reason):
    with pytest.raises(ServiceMissing, match=reason):
        warning_without(absent, run_with(error, passing))


def test_a_few_that_need_a_service_of_ci_get_a_warning():
    warning = warning_without([POSTGRES, LISTED], run_with(REFUSED, 2))
    assert "127.0.0.1:5433:5432 postgres:16`. Put `network: {ports: [5433]}`" in warning


@pytest.mark.parametrize(("absent", "error"), [([], REFUSED), ([LISTED], "assert 1 == 2"), ([REDIS], "EOF")])
def test_other_failures_are_not_blamed_on_a_service(absent, error):
    assert warning_without(absent, run_with(error, 0)) is None


def test_a_set_up_is_blamed_only_on_a_service_that_it_names():
    refuse_set_up_without([POSTGRES], "make deps", "Fetching the PostgreSQL driver\nConnection refused")
    with pytest.raises(ServiceMissing, match="`make deps` needs PostgreSQL"):
        refuse_set_up_without([POSTGRES, REDIS], "make deps", REFUSED)
