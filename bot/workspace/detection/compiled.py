"""Go, Rust and Maven, whose commands are the same in every project, and Makefiles."""

import re

from bot.workspace.detection.project import Findings, Found, ProjectFiles

_TARGETS = {
    "setup": ("setup", "deps", "bootstrap"),
    "test": ("test", "tests", "check"),
    "lint": ("lint",),
    "typecheck": ("typecheck", "type-check", "mypy"),
    "build": ("build",),
    "dev": ("dev", "serve"),
}


def _from(source: str, **commands: str) -> dict[str, Found]:
    return {name: Found(command, source) for name, command in commands.items()}


def go(project: ProjectFiles) -> Findings | None:
    if "go.mod" not in project.paths:
        return None
    download = "" if "vendor/modules.txt" in project.paths else "go mod download && "
    commands = _from(
        "go.mod",
        # Compiling now fills the cache that all worktrees copy. Code that fails to is the gates' matter.
        setup=f"{download}(go test -exec true ./... >/dev/null 2>&1 || true)",
        test="go test ./...",
        lint="go vet ./...",
        build="go build -o /dev/null ./...",  # with one main package, it would leave a program in the tree
    )
    probe = "go env GOPROXY && echo https://$(go env GOSUMDB)"
    return Findings("Go", commands, ("go.mod", "go.sum", "go.work*"), probe)


def rust(project: ProjectFiles) -> Findings | None:
    if "Cargo.toml" not in project.paths:
        return None
    scope = " --workspace" if "workspace" in project.data("Cargo.toml") else ""
    setup = "cargo fetch --locked" if "Cargo.lock" in project.paths else "cargo fetch"
    setup += f" && (cargo test{scope} --no-run >/dev/null 2>&1 || true)"
    commands = _from(
        "Cargo.toml", setup=setup, test=f"cargo test{scope} --no-fail-fast", build=f"cargo build{scope}"
    )
    if source := project.first("clippy.toml", ".clippy.toml"):
        commands |= _from(source, lint=f"cargo clippy{scope}")
    return Findings(
        "Rust", commands, ("Cargo.toml", "Cargo.lock", ".cargo/"), "cargo info libc >/dev/null 2>&1"
    )


def maven(project: ProjectFiles) -> Findings | None:
    if "pom.xml" not in project.paths:
        return None
    program = "./mvnw -B" if "mvnw" in project.paths else "mvn -B"
    commands = _from(
        "pom.xml",
        setup=f"{program} -q -DskipTests test",
        test=f"{program} test",
        build=f"{program} -DskipTests package",
    )
    return Findings("Java", commands, ("pom.xml", ".mvn/"))


def make(project: ProjectFiles) -> Findings | None:
    makefile = project.first("GNUmakefile", "makefile", "Makefile")
    if makefile is None:
        return None
    rules = re.findall(r"(?m)^([\w -]+)::?(?![=:])", project.text(makefile))
    targets = {target for rule in rules for target in rule.split()}
    findings = Findings("Make")
    for name, candidates in _TARGETS.items():
        if target := next((candidate for candidate in candidates if candidate in targets), None):
            findings.commands[name] = Found(f"make {target}", makefile)
    return findings
