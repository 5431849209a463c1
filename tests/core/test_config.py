import json
import re
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from bot.core.config import Config, json_schema
from bot.core.errors import InputError
from bot.core.yaml_file import dotted_keys, parse_config

CLEAN = "engine: codex\nrules: [No SQL]\nlimits:\n  max_retries: 1\n"
DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n"),
        "# Ralph\n---\n" + CLEAN,
        "Engine: {Name: Codex, model: ''}\nRULES: No SQL\nlimits: {max-retries: '1'}\nboundaries:\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    assert dict(parse_config(content, "f").chosen()) == dict(parse_config(CLEAN, "f").chosen())


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n"])
def test_an_empty_file_gives_the_defaults(content):
    assert parse_config(content, "f") == Config()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "label: a\nlimits:\n  max_retrys: 2",
            "line 3: unknown key 'limits.max_retrys'.*'limits.max_retries'",
        ),
        ("never_touch: [a]", "line 1: unknown key.*'boundaries.never_touch'"),
        ("\nlimits: {usd_per_run: -1}", "line 2: 'limits.usd_per_run' should be greater than 0"),
        ("limits: {usd_per_run: inf}", "finite"),
        ("rules: [a]\nrules: [b]", "line 2: 'rules' is already set on line 1"),
        ("rules: [a]\nRules: [b]", "two ways"),
        ("rules:\n  - Note: be brief", "line 2: 'rules' must be text"),
        ("commands:\n\ttest: x", "line 2: this is not valid YAML"),
        ("just words", "must hold 'key: value' lines"),
        ("env: {'A=B': 1}", "line 1: 'env.A=B'"),
        ("label: !!python/object:os.system x", "line 1: this is not valid YAML"),
        ("```yaml\nnotes: true\n```", "Remove the ``` lines"),
        ("commands:\n  test:\xa0make", "Line 2 has a no-break space"),
        ("? [a]\n: b", "not valid YAML"),
        (b"label: caf\xe9", "UTF-8"),
        ("a: " + "[" * 30 + "]" * 30, "nested deeper"),
        ("a: " + "[" * 100_000, "nest"),
        ("a: &a [*a]", "aliases"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases"),
        ("#" * 1_000_001, "1 MB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_gets_the_line_and_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        parse_config(content, "f")


def test_text_stays_as_it_was_written():
    config = parse_config("env: {V: 3.10, ZIP: 0123, ON: no, DAY: 2027-01-02}\nbase_branch: 1.10", "f")

    assert config.env == {"V": "3.10", "ZIP": "0123", "ON": "no", "DAY": "2027-01-02"}
    assert config.base_branch == "1.10"


def test_another_engine_does_not_inherit_the_model():
    config = parse_config("engine: {name: claude, model: sonnet}\nrules: [a]", "f")

    assert config.with_engine("codex", None).engine.model is None
    assert config.with_engine("Claude", None).engine.model == "sonnet"
    assert config.overlaid(parse_config("engine: codex", "f")).engine.model is None
    assert config.overlaid(parse_config("engine: {model: opus}", "f")).rules == ["a"]


def test_the_manual_names_every_key_and_its_examples_are_valid():
    page = (DOCS / "configuration.md").read_text()
    keys = set(dotted_keys(Config))
    leaves = {key for key in keys if not any(other.startswith(f"{key}.") for other in keys)}
    documented = set(re.findall(r"`([a-z_.]+)`", "\n".join(re.findall(r"^\| ([^|]+)", page, re.M))))

    described_whole = {"critique.engine", "browser.checks", "browser.setup.steps"}
    inner = tuple(f"{key}." for key in described_whole)
    assert {key for key in leaves if not key.startswith(inner)} == documented - described_whole
    examples = re.findall(r"```yaml\n(.*?)```", page, re.S)
    assert examples
    for example in examples:
        parse_config(example, "example")
        jsonschema_rs.validate(json_schema(), yaml.safe_load(example))


def test_the_committed_schema_is_current():
    assert json.loads((DOCS / "ralph.schema.json").read_text()) == json_schema(), (
        "run `ralph config --schema`"
    )
