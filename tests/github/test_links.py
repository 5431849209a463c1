import pytest

from bot.core.errors import InputError
from bot.github.links import named_blockers
from bot.github.models import PullRequest
from bot.publish.tasks import new_bases


@pytest.mark.parametrize(
    ("body", "blockers"),
    [
        ("Depends on #12", ["#12"]),
        ("Text.\r\n**depends  on:** #1, #2 and #3.\r\nMore about #4", ["#1", "#2", "#3"]),
        ("- [ ] Blocked by Acme/Shop#5 & other/lib#6", ["#5", "other/lib#6"]),
        ("Depends on [#7](https://example.com) <https://github.com/acme/shop/pull/8>", ["#7", "#8"]),
        ("### Depends on\n\n- #1 the table\n- [ ] #2\n\nUnlike #3\n\n- #4", ["#1", "#2"]),
        ("Depends on #1, unlike #2", ["#1"]),
        ("It no longer depends on #12", []),
        ("Depends on how we solve #12", []),
        ("> Depends on #1\n\n```\nDepends on #2\n```\n\nDepends on `#3`", []),
    ],
)
def test_lines_that_name_blockers(body, blockers):
    assert named_blockers(body, "acme/shop") == blockers


def test_too_many_blockers_are_refused():
    with pytest.raises(InputError, match="limit of 50"):
        named_blockers("Depends on " + " ".join(f"#{n}" for n in range(1, 60)), "acme/shop")


def test_a_task_with_two_dependencies_moves_to_the_one_that_is_still_open():
    def pull(number, base, merged=False):
        state = {"state": "closed", "merged_at": "2027-01-01T00:00:00Z"} if merged else {}
        sides = {"head": {"ref": f"b{number}", "sha": ""}, "base": {"ref": base, "sha": ""}}
        return PullRequest(number=number, **sides, **state)

    needs = {1: [], 2: [], 3: [1, 2]}
    assert new_bases([pull(1, "main", True), pull(2, "main"), pull(3, "b1")], needs) == {3: "b2"}
    assert new_bases([pull(1, "main", True), pull(2, "main", True), pull(3, "b2")], needs) == {3: "main"}
    assert new_bases([pull(1, "main", True), pull(2, "main"), pull(3, "release")], needs) == {}
