"""An order's goal, in the store and on the wire."""

import json
from typing import get_args

import pytest

from bot.core.goals import BranchPerTask, FollowUp, Goal, Implement, PlanOnly
from bot.core.order import Order
from bot.loop.goals import RUNNERS

BASE, HEAD, TIP = "1" * 40, "2" * 40, "3" * 40
STORED = {"run_id": "run", "brief": {"title": "Fix"}, "config": {}, "base": BASE, "start": BASE}
PER_TASK = {"config": {"branch_per_task": True}}
KINDS = [
    ({"dry_run": False}, Implement()),
    ({"start": HEAD}, FollowUp()),
    (PER_TASK, BranchPerTask()),
    (PER_TASK | {"start": HEAD}, FollowUp()),
    (PER_TASK | {"dry_run": True}, PlanOnly()),
]


@pytest.mark.parametrize(("fields", "goal"), KINDS)
def test_an_order_of_format_0001_gets_its_goal_and_keeps_it_on_the_wire(fields, goal):
    order = Order.model_validate_json(json.dumps(STORED | fields))

    assert order.goal == goal
    assert Order.model_validate_json(order.model_dump_json(exclude_defaults=True)).goal == goal


def test_a_push_to_the_branch_makes_a_follow_up_and_a_new_base_does_not():
    order = Order.model_validate(STORED | PER_TASK)

    assert order.moved_to(base=BASE, start=HEAD).goal == FollowUp()
    assert order.moved_to(base=TIP, start=TIP).goal == BranchPerTask()


def test_every_goal_has_a_runner():
    assert set(RUNNERS) == set(get_args(get_args(Goal)[0]))
