"""The allow-list of the machine's own files that every sandbox sees."""

from collections.abc import Iterable
from pathlib import Path

from bot.ecosystems import TOOLING
from bot.sandbox.base import Mount
from bot.sandbox.toolchains import is_system

USER_ID = 1000
"""The user inside. It is never root, as which agents, databases and package managers act oddly."""
HOME_INSIDE = Path("/ralph/home")

_SHARED_FROM_ETC = (
    *("alternatives", "ld.so.cache", "localtime", "os-release", "debian_version", "mime.types", "magic"),
    *("protocols", "services", "fonts", "chromium", "chromium.d"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem"),
    *TOOLING.shared_from_etc,
)
_WRITTEN_TO_ETC = {
    "passwd": f"root:x:0:0::/root:/bin/sh\nralph:x:{USER_ID}:{USER_ID}::{HOME_INSIDE}:/bin/bash\n",
    "group": f"root:x:0:\nralph:x:{USER_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 ip6-localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    **TOOLING.written_to_etc,
}
_CONFIGURATION_UNDER_USR = (Path("/usr/etc"), Path("/usr/local/etc"))


def system_mounts(etc: Path, private: Iterable[Path], tools: Iterable[Path]) -> list[Mount]:
    """What goes on top of `SYSTEM_FOLDERS`. `etc` is a new folder, which becomes /etc."""
    folders = sorted({path.resolve() for path in (*_CONFIGURATION_UNDER_USR, *private)}, reverse=True)
    covers = [Mount(folder, hides=True) for folder in folders if folder.is_relative_to("/usr")]
    return [Mount(etc, Path("/etc")), *_fill_etc(etc, tools), *covers]


def _fill_etc(etc: Path, tools: Iterable[Path]) -> list[Mount]:
    """Copies the shared files of /etc, since each mount slows every start, and gives mounts for folders."""
    for name, text in _WRITTEN_TO_ETC.items():
        (etc / name).parent.mkdir(parents=True, exist_ok=True)
        (etc / name).write_text(text)
    shared = {path for pattern in _SHARED_FROM_ETC for path in Path("/etc").glob(pattern)}
    shared |= {path for path in tools if path.is_relative_to("/etc")}
    mounts = []
    for path in sorted(path for path in shared if shared.isdisjoint(path.parents)):
        copy = etc / path.relative_to("/etc")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() and is_system(path.resolve()) and not path.resolve().is_relative_to("/etc"):
            copy.symlink_to(path.resolve())
        elif path.is_dir():
            copy.mkdir()
            mounts.append(Mount(path))
        elif path.is_file():
            copy.write_bytes(path.read_bytes())
    return mounts
