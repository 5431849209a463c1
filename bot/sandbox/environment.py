"""The few variables that the repository's commands and the agents get from the caller."""

import configparser
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

CERTIFICATE_FILES = (
    "SSL_CERT_FILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
CERTIFICATE_VARIABLES = (*CERTIFICATE_FILES, "SSL_CERT_DIR")
PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
TOOLCHAIN_FOLDERS = (
    "RUSTUP_HOME",
    "JAVA_HOME",
    "GOROOT",
    "DOTNET_ROOT",
    "ASDF_DATA_DIR",
    "RUNNER_TOOL_CACHE",
)
PATH_VARIABLES = (*CERTIFICATE_VARIABLES, *TOOLCHAIN_FOLDERS, "PIP_FIND_LINKS")
"""Their values name files and folders that must be there in the sandbox."""

_PASSED_ON = (
    *PATH_VARIABLES,
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_DEFAULT_TIMEOUT"),
    *("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_NATIVE_TLS"),
    *("NPM_CONFIG_REGISTRY", "npm_config_registry", "COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
    *("GOPROXY", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN", "RUSTUP_TOOLCHAIN", "PYENV_VERSION", "TZ"),
)
_FIXED = {
    "LANG": "C.UTF-8",
    "CI": "true",  # test runners neither watch nor ask
    "NO_COLOR": "1",
    "TERM": "dumb",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "UV_LINK_MODE": "copy",  # the cache and the worktree are different mounts
    "npm_config_update_notifier": "false",
    "npm_config_fund": "false",
    "npm_config_audit": "false",
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "RUSTUP_AUTO_INSTALL": "0",
}
_PIP_SETTINGS = {
    "index-url": "PIP_INDEX_URL",
    "extra-index-url": "PIP_EXTRA_INDEX_URL",
    "trusted-host": "PIP_TRUSTED_HOST",
    "cert": "PIP_CERT",
}
_NPM_SETTINGS = {"registry": "npm_config_registry", "cafile": "NODE_EXTRA_CA_CERTS"}
_LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


def home_of(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def inherited(environ: Mapping[str, str]) -> dict[str, str]:
    """Where the caller's toolchains, mirrors and certificate authorities are, with no login in any of it."""
    home = home_of(environ)
    found = dict(_package_manager_settings(home))
    if (home / ".rustup").is_dir():
        found["RUSTUP_HOME"] = str(home / ".rustup")
    found |= {name: environ[name] for name in _PASSED_ON if environ.get(name)}
    if "NPM_CONFIG_REGISTRY" in found:
        found["npm_config_registry"] = found.pop("NPM_CONFIG_REGISTRY")
    # Each tool reads a variable of its own. Node's file only adds to its roots, so it can't serve the others.
    if bundle := next((found[name] for name in CERTIFICATE_FILES[:-1] if name in found), None):
        found = dict.fromkeys(CERTIFICATE_FILES, bundle) | found
    return _FIXED | {name: _LOGIN_IN_URL.sub("", value) for name, value in found.items()}


def _package_manager_settings(home: Path) -> Iterator[tuple[str, str]]:
    """These files can hold passwords, so they stay outside and only their harmless settings go in."""
    pip = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, UnicodeError):
        pip.read(
            ["/etc/xdg/pip/pip.conf", "/etc/pip.conf", home / ".pip/pip.conf", home / ".config/pip/pip.conf"]
        )
    for section in ("global", "install"):
        for key, name in _PIP_SETTINGS.items():
            if value := pip.get(section, key, fallback=None):
                yield name, " ".join(value.split())
    for file in (Path("/etc/npmrc"), Path("/usr/etc/npmrc"), Path("/usr/local/etc/npmrc"), home / ".npmrc"):
        if os.access(file, os.R_OK):
            for line in file.read_text("utf-8-sig", errors="replace").splitlines():
                key, _, value = (part.strip(" \t\"'") for part in line.partition("="))
                if key in _NPM_SETTINGS and value:
                    yield _NPM_SETTINGS[key], value


def through_proxy(port: int) -> dict[str, str]:
    url, direct = f"http://127.0.0.1:{port}", "localhost,127.0.0.1,::1,0.0.0.0"
    java = " ".join(
        f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https")
    )
    return {name: direct if name.upper() == "NO_PROXY" else url for name in PROXY_VARIABLES} | {
        "YARN_HTTP_PROXY": url,
        "YARN_HTTPS_PROXY": url,
        "MAVEN_OPTS": f"{java} -Daether.connector.http.useSystemProperties=true",
        "GRADLE_OPTS": java,
    }
