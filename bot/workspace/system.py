"""The allow-list of the machine's own files that every sandbox sees."""

from collections.abc import Iterable
from pathlib import Path

from bot.workspace.toolchains import SYSTEM_FOLDERS, is_system

USER_ID = 1000
"""Never root, even when Ralph is: agents, databases and package managers all act oddly as root."""
HOME_INSIDE = Path("/ralph/home")

_SHARED_FROM_ETC = (
    *("alternatives", "ld.so.cache", "localtime", "os-release", "debian_version", "mime.types", "magic"),
    *("protocols", "services", "fonts", "chromium", "chromium.d", "java*", "perl", "php", "python3*", "R"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/java", "maven/m2.conf", "maven/logging"),
)
_WRITTEN_TO_ETC = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nralph:x:{USER_ID}:{USER_ID}::{HOME_INSIDE}:/bin/bash\n",
    "group": f"root:x:0:\nralph:x:{USER_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    "maven/settings.xml": "<settings/>\n",
}
_CONFIGURATION_UNDER_USR = (Path("/usr/etc"), Path("/usr/local/etc"))


def system_arguments(etc: Path, private: Iterable[Path], tools: Iterable[Path]) -> list[str]:
    """Bubblewrap's arguments. `etc` is a new folder, which becomes /etc."""
    arguments = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in SYSTEM_FOLDERS:
        if folder.is_symlink():
            arguments += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            arguments += ["--ro-bind", str(folder), str(folder)]
    arguments += ["--ro-bind", str(etc), "/etc", *_fill_etc(etc, tools)]
    for folder in sorted({*_CONFIGURATION_UNDER_USR, *private}, reverse=True):
        if folder.is_relative_to("/usr") and folder.is_dir():
            arguments += ["--tmpfs", str(folder)]
    return arguments


def _fill_etc(etc: Path, tools: Iterable[Path]) -> list[str]:
    """Small files are copied, since each mount adds to the start of every command."""
    for name, text in _WRITTEN_TO_ETC.items():
        (etc / name).parent.mkdir(parents=True, exist_ok=True)
        (etc / name).write_text(text)
    shared = {path for pattern in _SHARED_FROM_ETC for path in Path("/etc").glob(pattern)}
    shared |= {path for path in tools if path.is_relative_to("/etc")}
    arguments = []
    for path in sorted(path for path in shared if shared.isdisjoint(path.parents)):
        copy = etc / path.relative_to("/etc")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() and is_system(path.resolve()) and not path.resolve().is_relative_to("/etc"):
            copy.symlink_to(path.resolve())
        elif path.is_dir():
            copy.mkdir()
            arguments += ["--ro-bind", str(path), str(path)]
        elif path.is_file():
            copy.write_bytes(path.read_bytes())
    return arguments
