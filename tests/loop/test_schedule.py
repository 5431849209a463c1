import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.tasks import Task
from bot.loop.schedule import run_in_order


@st.composite
def graphs(draw):
    names = [str(number) for number in range(draw(st.integers(1, 14)))]
    tasks = [
        Task(
            id=name,
            title=name,
            depends_on=sorted(draw(st.sets(st.sampled_from(names[:index]), max_size=3))) if index else [],
        )
        for index, name in enumerate(names)
    ]
    fates = {name: draw(st.sampled_from(["good"] * 5 + ["fails", "conflicts"])) for name in names}
    turns = {name: draw(st.integers(0, 12)) for name in names}
    return draw(st.permutations(tasks)), fates, turns


def play(tasks, fates, turns, **options):
    started, merged, working = [], set(), set()

    async def take_turns(task):
        for _ in range(turns[task.id]):
            await asyncio.sleep(0)

    async def work(task):
        assert merged >= set(task.depends_on)
        started.append(task.id)
        working.add(task.id)
        assert len(working) <= (1 if options["as_written"] else options["workers"])
        await take_turns(task)
        working.remove(task.id)
        return fates[task.id] != "fails"

    async def merge(task):
        await take_turns(task)
        if fates[task.id] == "good":
            merged.add(task.id)
        return task.id in merged

    asyncio.run(run_in_order(tasks, work, merge, **options))
    return started, merged


@settings(max_examples=150)
@given(graphs(), st.integers(1, 4), st.booleans())
def test_no_task_is_early_lost_or_run_twice(graph, workers, as_written):
    started, merged = play(*graph, workers=workers, as_written=as_written, strict=False)

    assert sorted(started) == sorted(task.id for task in graph[0] if merged >= set(task.depends_on))


def chain():
    tasks = [
        Task(id="short", title="s"),
        Task(id="long", title="l"),
        Task(id="end", title="e", depends_on=["long"]),
    ]
    return tasks, dict.fromkeys(["short", "long", "end"], "good"), dict.fromkeys(["short", "long", "end"], 0)


def test_the_longest_chain_starts_first():
    assert play(*chain(), workers=1, as_written=False, strict=False)[0][0] == "long"


def test_strict_starts_nothing_after_a_failure():
    tasks, fates, turns = chain()

    assert play(tasks, fates | {"short": "fails"}, turns, workers=1, as_written=True, strict=True)[0] == [
        "short"
    ]
