import shutil
from types import SimpleNamespace

import pytest

from bot.core.config import Limits
from bot.sandbox.caps import MB, Caps, loosened
from bot.sandbox.watchdog import starves_machine


@pytest.mark.parametrize(
    ("free", "limits", "least_free", "file_size"),
    [
        (100_000, {}, 1024, 8192),
        (5024, {}, 1024, 3000),
        (1100, {}, 588, 384),
        (40, {}, 20, 15),
        (0, {}, 0, 1),
        (15_000, {"disk_reserve_mb": 10_000, "file_size_mb": 7}, 10_000, 7),
    ],
)
def test_the_disk_caps_fit_the_free_space(monkeypatch, tmp_path, free, limits, least_free, file_size):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free * MB))
    caps = Caps.of(Limits(**limits), tmp_path)
    assert (caps.least_free, caps.file_size) == (least_free * MB, file_size * MB)


@pytest.mark.parametrize(
    ("used", "available", "expected"), [(7000, 300, True), (7000, 2000, False), (500, 300, False)]
)
def test_only_a_large_command_ends_when_the_machine_runs_out(used, available, expected):
    assert starves_machine(used * MB, available * MB, total=16_000 * MB) == expected


def test_only_caps_above_the_defaults_are_loosened():
    assert loosened(Limits(memory_mb=64, processes=9, file_size_mb=1, disk_reserve_mb=9999)) == []
    keys = {"memory_mb": 10**9, "processes": 10**9, "file_size_mb": 10**9, "disk_reserve_mb": 1}
    assert loosened(Limits(**keys)) == list(keys)
