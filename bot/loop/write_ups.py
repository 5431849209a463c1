"""The title and description of a run's whole change, from what its workers have said."""

from bot.core.order import Order
from bot.core.write_up import WriteUp
from bot.loop.state import LoopState


def whole_write_up(order: Order, state: LoopState) -> WriteUp:
    """Begins with that of the branch's earlier work. Only a worker that saw the whole change replaces it."""
    whole = order.write_up
    records = [(task, state.tasks[task.id]) for task in state.planned]
    if len(records) > 1:
        merged = [(task, record) for task, record in records if record.merged]
        if any(record.write_up.description for _, record in merged):
            parts = [f"## {task.title}\n\n{it.write_up.description or it.summary}" for task, it in merged]
            whole = whole.revised("", "\n\n".join([whole.description, *parts]))
        records = []
    repairs = [record for record in state.repairs.values() if record.proves_whole]
    for record in [*(record for _, record in records), *repairs]:
        description = record.write_up.description
        if not description and order.write_up.description and record.commit and record.summary:
            description = f"{whole.description}\n\nSince then: {record.summary}"
        whole = whole.revised(record.write_up.title, description)
    return whole
