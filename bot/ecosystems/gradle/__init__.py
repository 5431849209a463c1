"""Gradle, which `probe.gradle` hooks. The `maven` module knows Java itself."""

import re
from collections.abc import Iterator
from pathlib import Path

from bot.core.config import Commands
from bot.core.workflow_steps import Toolchain
from bot.ecosystems import base
from bot.ecosystems.cases import Selection
from bot.ecosystems.maven import JVM_PROXY, set_up_java
from bot.ecosystems.project import Findings, ProjectFiles, found_in

_BUILD_FILES = ("build.gradle", "build.gradle.kts")
_MANIFESTS = ("settings.gradle", "settings.gradle.kts", *_BUILD_FILES)
_RELEASE = r"(?:JavaLanguageVersion\.of|jvmToolchain)\(\s*(\d+)"
_TEST_SETTINGS = re.compile(
    r"^([ \t]*)(?:\S.*)?(?:\btest|\bTest)\b.*\{[ \t]*(?:\n\1[ \t].*|\n$)*", re.MULTILINE
)
# A daemon would keep the variables of the first run, and the configuration cache refuses listeners.
_SHIM = r"""
export RALPH_REPORTING=1 RALPH_GRADLE_REPORT="$ralph_probe/out/$$" RALPH_GRADLE_ONLY="$only"
for word; do
  shift
  case $word in --daemon | --configuration-cache) ;; *) set -- "$@" "$word" ;; esac
done
exec "$real" --no-daemon -Dorg.gradle.configuration-cache=false -I "$ralph_probe/probe.gradle" "$@"
"""


class Gradle(base.Ecosystem):
    manifests = _MANIFESTS
    version_files = _BUILD_FILES
    tooling = base.Tooling(
        variables={"GRADLE_USER_HOME": "{home}/.gradle"},
        proxy_variables={"GRADLE_OPTS": JVM_PROXY},
        leftover_folders=(".gradle", ".kotlin"),
        build_folders=dict.fromkeys(_MANIFESTS, "build"),
    )
    gate_settings = base.GateSettings(
        files={"test": ("junit-platform.properties",)},
        shared_files=dict.fromkeys(
            _BUILD_FILES,
            base.whole_file_if_changed(lambda text: [m[0] for m in _TEST_SETTINGS.finditer(text)]),
        ),
    )
    signs = base.Signs(cannot_run=("Could not resolve all ", "SDK location not found"))
    probe = base.Probe(
        runners=("Gradle",),
        files={"probe.gradle": Path(__file__).with_name("probe.gradle")},
        shims={"gradle": _SHIM},
        wrappers={"gradlew": "gradle"},
    )

    def detect(self, project: ProjectFiles, configured: Commands) -> Findings | None:
        """A project that has both is left to Maven, or its tests would run twice."""
        if not (manifest := project.first(*_MANIFESTS)) or "pom.xml" in project.paths:
            return None
        program = f"{'./gradlew' if 'gradlew' in project.paths else 'gradle'} --no-daemon"
        commands = found_in(
            manifest, setup=f"{program} testClasses", test=f"{program} test", build=f"{program} assemble"
        )
        inputs = ("*.gradle", "*.gradle.kts", "gradle.properties", "gradle/", "buildSrc/")
        shows_tests = any("src/test/" in path for path in project.paths)
        # An Android app is often the shell of another language's project, and needs its own SDK.
        declared = shows_tests and not project.ending("AndroidManifest.xml")
        return Findings("Java", commands, inputs, declared=declared)

    def toolchains(self, project: ProjectFiles) -> Iterator[Toolchain]:
        return set_up_java((name, project.search(name, _RELEASE)) for name in _BUILD_FILES)

    def test_filter(self, only: Selection) -> str:
        """A test whose name is no method's, such as a failed set-up, brings its whole class."""
        patterns = set()
        for case in only:
            group, _, name = case.id.partition("::")
            method = re.fullmatch(r"(?!\w+Error$|classMethod$)(\w+)(\(.*)?", name)
            patterns.add(f"{group}.{method[1]}" if method else group)
        return ",".join(sorted(patterns))
