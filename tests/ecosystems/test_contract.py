"""What must hold for every ecosystem, shown on each runner's sample project."""

import re
from pathlib import Path

import pytest

import bot
from bot.core.config import Commands
from bot.ecosystems import ECOSYSTEMS, PROBE, of_file
from bot.ecosystems.project import ProjectFiles
from bot.proof.sources import syntax_tree
from bot.proof.stubs import stubbed
from tests.ecosystems.samples import SAMPLES
from tests.proof.support import expect, scene, step

every_runner = pytest.mark.parametrize("runner", PROBE.runners)


def ecosystem_of(runner):
    return next(each for each in ECOSYSTEMS if runner in each.probe.runners)


@every_runner
def test_the_project_is_detected(runner):
    ecosystem, files = ecosystem_of(runner), SAMPLES[runner].files
    contents = {path: text.encode() for path, text in files.items() if ecosystem.reads(path)}
    assert "test" in ecosystem.detect(ProjectFiles(frozenset(files), contents), Commands()).commands


@every_runner
def test_a_new_function_can_be_stubbed(runner):
    path, source = next(iter(SAMPLES[runner].fix.items()))
    stub = stubbed(path, "", source)
    assert of_file(path) is ecosystem_of(runner)
    assert stub != source
    assert not syntax_tree(path, stub).find(kind="ERROR")


@pytest.mark.slow
@every_runner
async def test_an_honest_fix_is_verified_by_its_test(tmp_path, runner):
    """That takes reading passes and failures, picking tests, finding their source and planting a canary."""
    sample = SAMPLES[runner]
    options = sample.options()
    commands = {"test": sample.command, "setup": "true", "lint": "true", "build": "true"}
    options["commands"] = commands | options.get("commands", {})
    async with scene(tmp_path, sample.files, **options) as opened:
        proof = await opened.prove(sample.fix)
    expect(proof, "verified")
    assert proof.fail_to_pass == [sample.witness]
    assert "planted" in step(proof, "canary").summary
    [witness] = step(proof, "fails_before").findings
    assert witness.path == sample.witness_file
    assert "1.5" in witness.message or "could not load" in witness.message


def test_no_other_package_knows_a_language_by_name():
    root = Path(bot.__file__).parent
    naming = [
        str(path.relative_to(root))
        for path in root.rglob("*")
        if path.is_file()
        and {"ecosystems", "codemap", "__pycache__"}.isdisjoint(path.relative_to(root).parts)
        if re.search(rb"""maven|mvn|cargo|vitest|["']\.(rs|go|java)["']""", path.read_bytes(), re.IGNORECASE)
    ]
    assert naming == []
