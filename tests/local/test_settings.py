import pytest

from bot.local.request import load_config
from bot.local.settings import add_rule
from tests.support.repos import write_files


@pytest.mark.parametrize(
    ("before", "rules"),
    [
        ("# mine\nlabel: café", []),
        ("# mine\nrules:\nlabel: x\n", []),
        ("# mine\nrules: []\n", []),
        ("\ufeff# mine é\r\nRules:\r\n  - a  # why\r\nlabel: x\r\n", ["a"]),
        ("rules: [a, 'b']  # mine\n", ["a", "b"]),
        ("rules: a  # mine\n", ["a"]),
    ],
)
def test_a_rule_is_added_once_and_comments_stay(tmp_path, before, rules):
    write_files(tmp_path, {".github/ralph.yml": before})

    assert [add_rule(tmp_path, 'Note: say "hi"') for _ in range(2)] == [True, False]
    assert load_config(tmp_path).rules == [*rules, 'Note: say "hi"']
    assert "# mine" in (tmp_path / ".github/ralph.yml").read_text()


def test_an_extra_config_keeps_the_repositorys_boundaries(tmp_path):
    write_files(
        tmp_path, {".github/ralph.yml": "boundaries: {never_touch: [vendor]}", "job.yml": "task: Fix it"}
    )

    config = load_config(tmp_path, tmp_path / "job.yml")

    assert (config.task, config.boundaries.never_touch) == ("Fix it", ["vendor"])
