"""Pictures on their way through the server, with a runner that has no browser."""

import hashlib
import io
import re

import cmarkgfm
import pytest
from PIL import Image

from bot.core import wire
from bot.core.browser import (
    MAX_FRAMES,
    MAX_PICTURE_BYTES,
    BrowserCheck,
    Page,
    PageView,
    Picture,
    RequestedCheck,
)
from bot.core.critique import Counterexample
from bot.store import blobs
from tests.server.conftest import empty_database, failures, issue, ralph, repo, runner
from tests.support.server import Refused, checks, said

__all__ = ["empty_database", "failures", "issue", "ralph", "repo", "runner"]

DOUBT = Counterexample(path="test_a.py", source="assert False")
ASKED = RequestedCheck(check=BrowserCheck(url="/cart", elements=["#total"]), source="task")


def image(colour="white", size=(390, 300), kind="PNG", frames=1):
    file = io.BytesIO()
    more = [Image.new("RGB", size, (number, 0, 0)) for number in range(1, frames)]
    Image.new("RGB", size, colour).save(
        file, kind, **({"save_all": True, "append_images": more} if more else {})
    )
    return file.getvalue()


def picture(content, name="1-cart.png"):
    return Picture(
        name=name, sha=hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest(), width=390
    )


async def hand_in_pictures(runner, asked=ASKED, uploads=("white", "blue"), note="Not found."):
    for colour in uploads:
        await runner.call("PUT", wire.PICTURE, image(colour), sha=picture(image(colour)).sha)
    view = PageView(device="phone", before=picture(image("white")), after=picture(image("blue")))
    page = Page(
        asked=asked, before="failed", before_note=note, after="passed", is_evidence=True, views=[view]
    )
    result = await runner.proven()
    await runner.hand_in(result.but(proof=result.proof.but(pages=[page]), counterexamples=[DOUBT]))


def albums(repo):
    return [sha for ref, sha in repo.refs.items() if re.fullmatch(r"refs/ralph/\w+/screenshots-\w+", ref)]


async def test_pictures_are_one_commit_on_no_branch_and_show_in_three_places(repo, issue, runner):
    await hand_in_pictures(runner)
    [pull], [album] = repo.pulls, albums(repo)
    assert not repo.git.commit(album).parents
    assert not [path for path in repo.files(pull.head) if path.endswith(".png")]
    for text in (pull.body, said(issue)[-1], checks(repo, pull.head_sha)["proof"].output["summary"]):
        paths = re.findall(rf'<img src="\S+/blob/{album}/(\S+)\?raw=true"', text)
        assert [repo.git.blob(f"{album}:{path}") for path in paths] == [image("white"), image("blue")]
        assert all(f"/blob/{album}/{path})</sub>" in text for path in paths)
        assert "Asked for by the task" in text


async def test_the_server_takes_only_whole_pictures_of_a_fit_size(runner):
    unfit = {
        "script": b"<svg onload=alert(1)>",
        "other format": image(kind="JPEG"),
        "cut off": image()[:-40],
        "too wide": image(size=(5000, 10)),
        "too many frames": image(size=(9, 9), kind="GIF", frames=MAX_FRAMES + 1),
        "too heavy": image() + bytes(MAX_PICTURE_BYTES),
    }
    for name, content in unfit.items():
        with pytest.raises(Refused) as refusal:
            await runner.call("PUT", wire.PICTURE, io.BytesIO(content), sha=picture(content).sha)
        assert refusal.value.status == (413 if name == "too heavy" else 400), name
    film = image(kind="GIF", frames=3)
    await runner.call("PUT", wire.PICTURE, film, sha=picture(film).sha)
    assert await runner.ralph.database.read(blobs.names, runner.order.run_id, blobs.PICTURES) == {
        picture(film).sha
    }


async def test_a_missing_picture_is_said_and_a_flows_words_stay_text(repo, runner):
    words = '<img src=x> ![a](b) | @maintainer closes #1 `"'
    steps = [{"fill": words, "value": words}, {"expect_text": words, "within": words}]
    flow = RequestedCheck(check=BrowserCheck(name=words, url=f"/{words}", steps=steps), source="worker")
    await hand_in_pictures(runner, flow, uploads=["blue"], note=words)
    [pull] = repo.pulls
    page = cmarkgfm.github_flavored_markdown_to_html(pull.body, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    assert page.count("<img") == 1 and "The picture was not stored." in page
    assert "@maintainer" not in re.sub(r"<code>.*?</code>", "", page)
    assert "Proposed by the agent" in page


async def test_a_follow_up_inherits_the_checks_and_pictures_go_some_time_after_the_close(ralph, repo, runner):
    await hand_in_pictures(runner)
    [pull] = repo.pulls
    pull.comment("/ralph Make it bold")
    second = await ralph.runner(repo)
    assert (second.order.browser_checks, second.order.counterexamples) == ([ASKED], [DOUBT])
    await second.end("no_change")

    pull.close()
    await ralph.settled()
    assert len(albums(repo)) == 1
    pull.reopen()
    await ralph.start(keep_pictures=0)
    pull.comment("Open again.")
    await ralph.settled()
    assert len(albums(repo)) == 1

    pull.close()
    await ralph.settled()
    assert albums(repo) == []
    assert not await ralph.database.read(blobs.names, runner.order.run_id, blobs.PICTURES)
