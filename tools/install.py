"""Install the programs that the tests run, at pinned versions, into .tools/.

    python tools/install.py [NAME ...]

A tool that is already there is left alone. One that can't be had is reported and the rest go on:
its tests are then skipped, or fail when CI=true.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"

CONDA = {
    "node": "nodejs=22.22.3",
    "act": "act=0.2.87",
    "actionlint": "actionlint=1.7.12",
    "go": "go-nocgo=1.26.3",
    "bun": "bun=1.3.11",
    "deno": "deno=2.8.0",
    "gradle": "--no-deps gradle=9.3.1",  # it runs on the JDK that Maven has
}
MAVEN = Path("/usr/share/maven-repo")
# Each Debian package, with a program or folder that shows that it is there.
DEBIAN: dict[str, str | Path] = {
    "bubblewrap": "bwrap",
    "chromium": "chromium",
    "postgresql": "pg_createcluster",
    "cargo": "cargo",
    "maven": "mvn",
    "default-jdk-headless": "javac",
    "junit5": MAVEN / "org/junit/jupiter",
    "libsurefire-java": MAVEN / "org/apache/maven/plugins/maven-surefire-plugin",
    "libmaven-compiler-plugin-java": MAVEN / "org/apache/maven/plugins/maven-compiler-plugin",
    "libmaven-resources-plugin-java": MAVEN / "org/apache/maven/plugins/maven-resources-plugin",
    "ruby-rspec": "rspec",
    "rake": "rake",
    "ruby-bundler": "bundle",
    "phpunit": "phpunit",
    "cmake": "cmake",
    "g++": "g++",
    "libgtest-dev": Path("/usr/include/gtest"),
}
# The agent programs come from the same locks that `ralph install` uses.
NPM = {
    lock.parent.name: lock.parent
    for folder in ("bot/engines/pins", "tools/npm")
    for lock in sorted((ROOT / folder).glob("*/package-lock.json"))
}


class Unavailable(Exception):
    """Why a tool could not be installed."""


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")  # one write, as threads share the stream


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    path = os.pathsep.join([str(TOOLS / "node/bin"), os.environ["PATH"]])
    if not shutil.which(command[0], path=path):
        raise Unavailable(f"it needs `{command[0]}`, which is not on PATH")
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, "PATH": path}, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise Unavailable(f"`{command[0]}` failed:\n{(done.stdout + done.stderr)[-2000:].strip()}")


def install_once(name: str, pin: bytes, fill: Callable[[Path], None]) -> None:
    """The stamp is written last, so an interrupted or outdated install is done again."""
    folder, digest = TOOLS / name, hashlib.sha256(pin).hexdigest()
    stamp = folder / ".installed"
    if stamp.exists() and stamp.read_text() == digest:
        return
    say(f"Installing {name}")
    shutil.rmtree(folder, ignore_errors=True)
    fill(folder)
    stamp.write_text(digest)


def from_conda(name: str) -> None:
    def fill(folder: Path) -> None:
        run(
            "micromamba",
            "create",
            "-qy",
            "-p",
            folder,
            "--override-channels",
            "-c",
            "conda-forge",
            *CONDA[name].split(),
        )

    install_once(name, CONDA[name].encode(), fill)
    if name == "go":
        install_once("go/cache", CONDA[name].encode(), fill_go_cache)


def fill_go_cache(folder: Path) -> None:
    """Compiles what any Go test links to. Each test of Ralph's would spend half a minute on that."""
    go = ["env", f"GOCACHE={folder}", "CGO_ENABLED=0", str(TOOLS / "go/bin/go")]
    run(*go, "build", "testing", "testing/internal/testdeps")


def from_npm(name: str) -> None:
    def fill(folder: Path) -> None:
        shutil.copytree(NPM[name], folder)
        run("npm", "ci", "--no-audit", "--no-fund", cwd=folder)
        if name == "openapi":  # 13 MB of the package's 400 are needed
            shutil.move(folder / "node_modules/@octokit/openapi/generated/api.github.com.json", folder)
            shutil.rmtree(folder / "node_modules")

    install_once(name, (NPM[name] / "package-lock.json").read_bytes(), fill)


def is_present(sign: str | Path) -> bool:
    return sign.exists() if isinstance(sign, Path) else bool(shutil.which(sign))


def from_debian(packages: list[str]) -> None:
    missing = [package for package in packages if not is_present(DEBIAN[package])]
    if not missing:
        return
    say(f"Installing {', '.join(missing)}")
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    try:
        run(*apt, "update")
        run(*apt, "install", "-y", "--no-install-recommends", *missing)
    except Unavailable as error:
        raise Unavailable(
            f"install {' '.join(missing)} with your system's package manager; {error}"
        ) from None


def report(name: str, install: Callable[[], None]) -> None:
    try:
        install()
    except Unavailable as error:
        say(f"Could not install {name}: {error}")


def main(names: list[str]) -> None:
    known = [*DEBIAN, *CONDA, *NPM]
    if unknown := set(names) - set(known):
        sys.exit(f"Unknown tool: {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
    wanted = names or known
    TOOLS.mkdir(exist_ok=True)
    with ThreadPoolExecutor(max_workers=4) as pool:
        jobs = [
            pool.submit(report, "system packages", partial(from_debian, [n for n in DEBIAN if n in wanted]))
        ]
        for name in filter(CONDA.__contains__, wanted):  # in turn, and first: npm runs on this Node
            report(name, partial(from_conda, name))
        jobs += [pool.submit(report, name, partial(from_npm, name)) for name in NPM if name in wanted]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main(sys.argv[1:])
