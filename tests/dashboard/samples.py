"""Runs put straight into the store."""

import hashlib
import time

from bot.core import wire
from bot.core.browser import BrowserCheck, Page, PageView, Picture, RequestedCheck
from bot.core.config import Config
from bot.core.events import Breaker, Event, Progress
from bot.core.order import Brief, Order
from bot.core.result import RunResult
from bot.core.spend import Spend
from bot.core.tasks import TaskState
from bot.store import runs
from bot.store.records import Run

HOSTILE = '<img src=x onerror="alert(1)"></script>{{ 7 * 7 }}'
DIFF = """\
diff --git a/cart.py b/cart.py
index 1111111..2222222 100644
--- a/cart.py
+++ b/cart.py
@@ -1,2 +1,2 @@
 def total(prices):
-    return sum(prices[1:])
+    return sum(prices)
"""


def said(text, **fields):
    return Event(kind="message", text=text, role="coder", **fields)


def tool_call(command, output="ok", tool="Bash", **fields):
    return [
        Event(kind="tool_use", tool=tool, text=command, **fields),
        Event(kind="tool_result", text=output, **fields),
    ]


def progress(phase="working", attempt=1, usd=0.0, stuck=0, tasks=()):
    breaker = Breaker(
        without_new_tree=stuck, max_without_new_tree=3, with_same_error=0, max_with_same_error=5
    )
    state = Progress(
        phase=phase, attempt=attempt, max_attempts=4, spend=Spend(calls=attempt, usd=usd), breaker=breaker
    )
    return Event(kind="progress", progress=state.but(tasks=[TaskState(**task) for task in tasks]))


def store_run(db, title="Totals are wrong", events=(), repository="/code/shop", outcome="verified", **result):
    """An ended run. Gives its id."""
    order = Order(
        run_id=runs.new_run_id(), brief=Brief(title=title), config=Config(), base="a" * 40, start="a" * 40
    )
    runs.create(
        db, Run(id=order.run_id, repository=repository, title=title, order=order, created_at=time.time())
    )
    runs.append_events(db, order.run_id, events)
    runs.end(
        db, order.run_id, RunResult(**{"reason_code": "why", "reason": "A reason."} | result, outcome=outcome)
    )
    return order.run_id


def at(ui, path):
    """An address of `ralph ui`, with the token."""
    return ui.replace("/?", f"{path}?")


async def with_pictures(runner, result, before, after):
    """Uploads two PNG files, and gives the result with a browser check that shows them."""
    pictures = []
    for name, content in (("before.png", before), ("after.png", after)):
        sha = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        await runner.call("PUT", wire.PICTURE, content, sha=sha)
        pictures.append(Picture(name=name, sha=sha, width=int.from_bytes(content[16:20])))
    page = Page(
        asked=RequestedCheck(check=BrowserCheck(url="/cart"), source="task"),
        before="failed",
        before_note="`#total` is not on the page.",
        after="passed",
        views=[PageView(device="desktop", before=pictures[0], after=pictures[1])],
    )
    return result.but(proof=result.proof.but(pages=[page]))
