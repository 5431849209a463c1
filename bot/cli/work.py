"""`ralph work`"""

import os
import sys


def work() -> None:
    """Claim a run from the server and work on it. Ralph's action runs this on GitHub Actions."""
    import asyncio

    from bot.runner.job import ActionsJob
    from bot.runner.work import work_on

    sys.exit(asyncio.run(work_on(ActionsJob.take_from(os.environ), os.environ, sys.stdout)))
