"""Which repository a checkout's `origin` means."""

import pytest

from bot.core.config import Config
from bot.core.errors import InputError
from bot.local.account import find_account
from tests.support.repos import git, make_repo

pytestmark = pytest.mark.slow


@pytest.fixture
def repository_of(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "dummy")
    checkout = make_repo(tmp_path / "checkout", {"a": ""})
    (tmp_path / "ssh").write_text("Host work-account\n  HostName github.com\n")
    git(checkout, "config", "core.sshCommand", f"ssh -F {tmp_path / 'ssh'}")
    git(checkout, "config", "url.git@work-account:.insteadOf", "work:")

    def find(url):
        git(checkout, "remote", "add", "origin", url)
        return find_account(checkout, None, Config()).repository

    return find


@pytest.mark.parametrize(
    "url", ["git@work-account:acme/shop.git", "ssh://git@work-account/acme/shop", "work:acme/shop"]
)
def test_an_alias_is_followed_as_git_would(repository_of, url):
    assert repository_of(url) == "acme/shop"


@pytest.mark.parametrize("url", ["git@other-account:acme/shop.git", "https://work-account/acme/shop"])
def test_another_host_is_not_taken_for_github(repository_of, url):
    with pytest.raises(InputError, match="is no repository on"):
        repository_of(url)
