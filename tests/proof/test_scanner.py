import pytest

from bot.proof import scanner
from bot.proof.scanner import Scanner

pytestmark = pytest.mark.slow

LEAK = "one\nurl = 'mysql://shop:{}@db.internal:3306/shop'\n".format("Zq81LmVx02PtRw7c")


@pytest.mark.parametrize("standby", ["none", "waiting", "killed", "blind"])
async def test_a_secret_is_found_whatever_became_of_a_scan_that_was_started_ahead(
    tmp_path, monkeypatch, standby
):
    async with Scanner() as scanning:
        (tmp_path / "clean").write_text("nothing\n")
        assert await scanning.scan(tmp_path) == []
        if standby != "none":
            with monkeypatch.context() as patch:
                if standby == "blind":
                    patch.setattr(scanner, "_FLAGS", (*scanner._FLAGS, "--exclude=*"))
                scanning.stand_by()
                started = await scanning._standing_by[0]
            if standby == "killed":
                started.process.kill()
            await scanning.loaded()
        (tmp_path / "leak").write_text(LEAK)

        assert {(secret.file, secret.line) for secret in await scanning.scan(tmp_path)} == {("leak", 2)}


async def test_quick_calls_share_one_scanner_which_waits_for_its_files(tmp_path):
    async with Scanner() as scanning:
        await scanning.loaded()
        with scanning.expecting_work(), scanning.expecting_work():
            [starting] = scanning._standing_by
        (tmp_path / "leak").write_text(LEAK)

        assert len(await (await starting).read(tmp_path)) == 1
