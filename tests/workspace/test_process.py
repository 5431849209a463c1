from bot.workspace.process import start


async def test_input_that_is_never_read_is_no_error():
    process = await start(["/bin/sh", "-c", "exec <&-; echo closed"], {})
    process.send_all(b"x" * 2**20)
    await process.stdin.wait_closed()
    assert await process.stdout.read() == b"closed\n"
    await process.kill()
