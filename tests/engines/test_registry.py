import json

import pytest

from bot.core.config import EngineConfig, Limits
from bot.core.errors import Halt, InputError
from bot.engines import registry
from bot.engines.access import find_access
from bot.engines.programs import claude, codex, gemini, opencode
from bot.engines.registry import open_engine
from tests.support.repos import write_files

KEYS = {"ANTHROPIC_API_KEY": "anthropic-key", "OPENAI_API_KEY": "openai-key"}


def opened(name, environ, **config):
    return open_engine(EngineConfig(name=name, **config), {"PATH": "/nowhere", **environ}, limits=Limits())


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean `claude`"):
        opened("Cluade", {})


@pytest.mark.parametrize(
    ("name", "environ", "config", "code", "says"),
    [
        ("claude", {"ANTHROPIC_API_KEY": " "}, {}, "missing_key", "Set ANTHROPIC_API_KEY"),
        ("claude", {"ANTHROPIC_API_KEY": "two\nlines"}, {}, "bad_key", "line break"),
        (
            "claude",
            {"ANTHROPIC_API_KEY": "sk-ant-oat01-x"},
            {},
            "bad_key",
            "Move it to CLAUDE_CODE_OAUTH_TOKEN",
        ),
        ("claude", KEYS, {"base_url": "localhost:4000"}, "bad_base_url", "engine.base_url"),
        ("claude", KEYS, {}, "engine_missing", "ralph install claude"),
        ("opencode", KEYS, {"model": "google/gemini-2.5-pro"}, "missing_key", "Set GEMINI_API_KEY"),
        ("cursor", {"CURSOR_API_KEY": "key"}, {}, "missing_key", "secrets: [CURSOR_API_KEY]"),
        (
            "cursor",
            {"CURSOR_API_KEY": "key"},
            {"secrets": "CURSOR_API_KEY"},
            "engine_missing",
            "cursor-agent",
        ),
        ("codex", {"HOME": "/nowhere"}, {"login": True}, "missing_key", "/nowhere/.codex/auth.json"),
    ],
)
def test_what_is_missing_is_named_with_its_fix(name, environ, config, code, says):
    with pytest.raises(Halt) as caught:
        opened(name, environ, **config)
    assert (caught.value.ending.outcome, caught.value.ending.reason_code) == ("blocked", code)
    assert says in str(caught.value)


@pytest.mark.slow
def test_an_old_node_is_named_unless_a_newer_one_follows_it_on_the_path(tmp_path):
    write_files(tmp_path, {"qwen": "#!/usr/bin/env node\n", "node": "#!/bin/sh\necho v20.1.0"})
    with pytest.raises(Halt, match=r"needs Node\.js 22"):
        opened("qwen", {**KEYS, "PATH": str(tmp_path)})
    write_files(tmp_path, {"image/node": "#!/bin/sh\necho v22.1.0"})
    assert opened("qwen", {**KEYS, "PATH": f"{tmp_path}:{tmp_path}/image"})


@pytest.mark.parametrize(
    ("model", "provider"), [(None, "openai"), ("claude-opus-5", "anthropic"), ("Anthropic/any", "anthropic")]
)
def test_the_model_chooses_the_provider(model, provider):
    assert find_access(opencode.PROGRAM, EngineConfig(), KEYS, model).account.provider.name == provider


def test_a_login_is_used_only_when_configured_and_goes_only_to_its_provider(tmp_path):
    token = "a-token-of-the-local-login"
    saved = json.dumps({"claudeAiOauth": {"accessToken": token}})
    write_files(tmp_path, {".claude/.credentials.json": saved, ".gemini/oauth_creds.json": saved})
    environ = {"HOME": str(tmp_path)}

    with pytest.raises(Halt, match="login: true"):
        opened("claude", environ)
    with pytest.raises(InputError, match="only to its own provider"):
        opened("claude", environ, login=True, base_url="http://localhost:4000")
    proxied, copied = (
        find_access(each.PROGRAM, EngineConfig(login=True), environ, None) for each in (claude, gemini)
    )
    assert (proxied.secrets, proxied.files) == ([token], {})
    assert (copied.secrets, list(copied.files)) == ([token], [".gemini/oauth_creds.json"])


def test_a_codex_login_may_be_an_api_key_in_a_folder_of_the_users_choice(tmp_path):
    write_files(tmp_path, {"auth.json": json.dumps({"OPENAI_API_KEY": "saved-key", "tokens": None})})
    environ = {"HOME": "/nowhere", "CODEX_HOME": str(tmp_path)}
    account = find_access(codex.PROGRAM, EngineConfig(login=True), environ, None).account
    assert (account.base_url, account.secrets) == ("https://api.openai.com/v1", ["saved-key"])


@pytest.mark.parametrize(
    ("name", "config", "cheap"),
    [
        ("claude", {"model": "opus"}, "claude-haiku-5-5"),
        ("droid", {}, "openai/gpt-5.6-luna"),
        ("opencode", {"model": "claude-opus-5"}, "anthropic/claude-haiku-4-5"),
        ("opencode", {"model": "openai/gpt-5-nano"}, None),
        ("codex", {"base_url": "http://localhost:4000/v1"}, None),
    ],
)
def test_trivial_tasks_get_a_cheaper_model_of_the_same_provider(name, config, cheap):
    assert opened(name, KEYS, command=["/bin/sh"], **config).cheap_model == cheap


def test_a_registered_engine_is_found_whatever_its_case(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    registry.register_engine("Mine", lambda config, environ, **_: config.model)
    assert opened("MINE", {}, model="small") == "small"


def test_an_engine_from_an_entry_point(tmp_path, monkeypatch):
    files = {
        "plugin-1.dist-info/METADATA": "Name: plugin\nVersion: 1\n",
        "plugin-1.dist-info/entry_points.txt": "[ralph.engines]\nmine = bot.engines.command:CommandEngine\n",
    }
    write_files(tmp_path, files)
    monkeypatch.syspath_prepend(tmp_path)
    assert type(opened("mine", {}, command=["/bin/sh"])).__name__ == "CommandEngine"
