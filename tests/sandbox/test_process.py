import pytest

from bot.sandbox.process import running

pytestmark = pytest.mark.slow


async def test_input_that_is_left_unread_is_no_error():
    async with running(["/bin/sh", "-c", "read line; echo closed"], {}) as process:
        process.send_all(b"line\n" * 2**20)
        await process.stdin.wait_closed()
        assert await process.stdout.read() == b"closed\n"
