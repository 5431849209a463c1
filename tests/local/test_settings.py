import pytest

from bot.core.errors import InputError
from bot.local.request import load_config
from bot.local.settings import add_rule
from tests.support.repos import git, make_repo, write_files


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


@pytest.mark.parametrize("beside", [{}, {".github/ralph.yml": "# Only what `ralph init` wrote\n"}])
def test_a_config_under_the_other_suffix_is_not_passed_over(tmp_path, beside):
    write_files(tmp_path, {".github/ralph.yaml": "boundaries: {never_touch: [vendor]}", **beside})

    with pytest.raises(InputError, match=r"Rename it to `\.github/ralph\.yml"):
        load_config(tmp_path)


def test_no_rule_is_written_through_a_link_or_in_place_of_a_file_outside_a_sparse_checkout(tmp_path):
    checkout = make_repo(tmp_path / "checkout", {".github/ralph.yml": "rules: [a]\n", "src/a": ""})
    git(checkout, "sparse-checkout", "set", "src")
    with pytest.raises(InputError, match="outside your sparse checkout"):
        add_rule(checkout, "b")

    write_files(tmp_path, {"mine/ralph.yml": "# mine\n"})
    (checkout / ".github").symlink_to("../mine")
    with pytest.raises(InputError, match="behind a link"):
        add_rule(checkout, "b")
    assert (tmp_path / "mine/ralph.yml").read_text() == "# mine\n"
