import pytest
import yaml

from bot.core.workflow import render_workflow
from bot.ecosystems.finding.workflows import declared_services, pull_request_jobs
from bot.ecosystems.project import ProjectFiles

CI = ".github/workflows/ci.yml"
POSTGRES = {"image": "postgres:16", "ports": ["5432:5432"]}


def files_with(services, step_env=None, **job):
    steps = [{"run": "pytest", "env": step_env or {}}]
    jobs = {
        "lint": {"steps": []},
        "test": {"runs-on": "ubuntu-24.04", "services": services, "steps": steps, **job},
    }
    text = yaml.safe_dump({"on": "pull_request", "jobs": jobs}, sort_keys=False)
    return ProjectFiles(frozenset([CI]), {CI: text.encode()})


def written(declared):
    text = render_workflow("acme/ralph@v1", "https://ralph.example", services=declared)
    return yaml.safe_load(text)["jobs"]["ralph"].get("services", {})


def test_a_service_is_carried_over_with_its_matrix_value_variables_and_health_check():
    service = {
        "image": "postgres:${{ matrix.pg }}",
        "env": {"POSTGRES_PASSWORD": "p: #w"},
        "ports": ["5433:5432"],
        "options": "--health-cmd 'pg_isready -U app' --health-retries=5 -e TZ=UTC --privileged -v /:/host",
        "volumes": ["/:/host"],
    }
    env = {"STORE": "postgres://localhost:5433/app", "PGUSER": "app", "FORCE_COLOR": "1"}
    declared = declared_services(files_with({"db": service}, env, strategy={"matrix": {"pg": [16]}}))
    assert written(declared) == {
        "db": {
            "image": "postgres:16",
            "ports": ["127.0.0.1:5433:5432"],
            "env": {"TZ": "UTC", "POSTGRES_PASSWORD": "p: #w"},
            "options": '--health-cmd "pg_isready -U app" --health-retries 5',
        }
    }
    del env["FORCE_COLOR"]
    assert declared.config == {"network": {"ports": [5433]}, "env": env}


@pytest.mark.parametrize(
    ("service", "found"),
    [
        ("redis", "Redis on port 6379"),
        ({"image": "mariadb:11", "ports": [3306]}, "MySQL on port 3306"),
        ({"image": "postgis/postgis:16-3.4", "ports": ["8080:80", "0:5432/tcp"]}, "PostgreSQL on port 5432"),
        ({"image": "valkey/valkey:8", "ports": ["127.0.0.1:7000:6379"]}, "Redis on port 7000"),
        ({"image": "mysql:8", "ports": ["99999:3306"], "credentials": {}}, "MySQL on port 3306"),
        ({"image": "images.example/team/postgres:16", "credentials": {}}, None),
        ({"image": "acme/postgres-ssl:18", "ports": [5432]}, "PostgreSQL on port 5432"),
        ({"image": "postgrest/postgrest", "ports": [3000]}, None),
        ({"image": "postgres:${{ vars.VERSION }}"}, None),
        ({"image": "postgres:16\nvolumes: []"}, None),
        ({"image": ""}, None),
        (["postgres"], None),
    ],
)
def test_only_known_databases_are_taken(service, found):
    assert [str(each) for each in declared_services(files_with({"a": service})).services] == [found] * bool(
        found
    )


def test_ports_that_github_would_pick_are_fixed_and_distinct():
    services = {name: {"image": "redis:7", "ports": ["6379/tcp"]} for name in ("cache", "queue")}
    env = {"A": "${{ job.services.cache.ports[6379] }}", "B": "${{ job.services.queue.ports['6379'] }}"}
    config = declared_services(files_with(services, env)).config
    assert config == {"network": {"ports": [6379, 6380]}, "env": {"A": "6379", "B": "6380"}}


@pytest.mark.parametrize(
    ("name", "value", "local"),
    [
        ("DB_URL", "postgres://postgres:postgres@postgres/postgres", "postgres://postgres:postgres@127.0.0.1:5432/postgres"),
        ("DB_URL", "jdbc:postgresql://postgres:5432/a", "jdbc:postgresql://127.0.0.1:5432/a"),
        ("DB_DSN", "host=postgres user=postgres", "host=127.0.0.1 user=postgres"),
        ("DB_ADDRESS", "postgres:5432", "127.0.0.1:5432"),
        ("PGHOST", "postgres", "127.0.0.1"),
        ("PGUSER", "postgres", "postgres"),
        ("DB_URL", "postgres://postgres.example/a", "postgres://postgres.example/a"),
    ],
)  # fmt: skip
def test_a_container_jobs_host_names_become_loopback(name, value, local):
    files = files_with({"postgres": {"image": "postgres:16"}}, {name: value}, container="node:22")
    assert declared_services(files).env == {name: local}
    assert pull_request_jobs(files)[-1].steps[0].env == {name: local}


@pytest.mark.parametrize(
    "value",
    [
        "${{ secrets.DB }}",
        "a${{ github.head_ref }}",
        "${{ '$' }}{{ github.token }}",
        "${{ unclosed",
        "a\x1b[2J",
    ],
)
def test_no_secret_or_expression_is_carried_over(value):
    service = POSTGRES | {"env": {"POSTGRES_PASSWORD": value}, "options": f"--health-cmd '{value}'"}
    declared = declared_services(files_with({"db": service, value: POSTGRES}, env={"PGPASSWORD": value}))
    assert written(declared) == {
        "db": POSTGRES | {"ports": ["127.0.0.1:5432:5432"], "env": {"POSTGRES_HOST_AUTH_METHOD": "trust"}}
    }
    assert (declared.env, declared.services[0].left_out) == ({}, ("POSTGRES_PASSWORD",))


def test_a_value_of_several_lines_stays_one_value():
    env = {"DB_URLS": 'sqlite:///\u00e9,\n    steps: ["b"]\n'}
    declared = declared_services(files_with({"db": POSTGRES | {"env": env}}, env))
    assert written(declared)["db"]["env"] == declared.env == env
