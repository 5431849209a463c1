import base64
import html
import json
import random
import string
import textwrap
from urllib.parse import quote, quote_plus

import pytest
from _pytest._io.saferepr import saferepr

from bot.core.masking import Mask
from bot.workspace.output import TAIL_BYTES, OutputBuffer


def made_up(length, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=length))


KEY = f"sk-ant-api03-{made_up(60)}"
URL = f"postgresql://app_user:{made_up(20, 1)}@localhost:5432/app_test"
PEM = f"-----BEGIN TEST KEY-----\n{textwrap.fill(made_up(300, 2), 64)}\n-----END TEST KEY-----"
SECRETS = {
    "key": KEY,
    "hex": made_up(40, 3, "0123456789abcdef"),
    "short": "x7Kq2mZp",
    "words": "planted-secret-value-for-the-payment-api",
    "signs": "p@ss w/rd?>~\"'\\ü&9Zk~~~???",
    "url": URL,
    "lines": PEM,
}
each_secret = pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
PRINTERS = {
    "plain": str,
    "repr": lambda secret: repr(secret)[1:-1],
    "bytes": lambda secret: repr(secret.encode())[2:-1],
    "json": lambda secret: json.dumps(secret)[1:-1],
    "json in json": lambda secret: json.dumps(json.dumps(secret)[1:-1])[1:-1],
    "url": lambda secret: quote(secret, safe=""),
    "form": quote_plus,
    "html": html.escape,
    "hex": lambda secret: secret.encode().hex(),
    "upper hex": lambda secret: secret.encode().hex().upper(),
    "wrapped hex": lambda secret: textwrap.fill(secret.encode().hex(), 7),
    "coloured": lambda secret: f"{secret[:4]}\x1b[01;31m\x1b[K{secret[4:]}",
    "indented": lambda secret: secret.replace("\n", "\r\n    "),
}


@each_secret
@pytest.mark.parametrize("printer", PRINTERS.values(), ids=PRINTERS)
def test_a_whole_secret_is_masked_and_its_surroundings_stay(secret, printer):
    assert Mask([secret])(f"one\nvalue: {printer(secret)} (end)\nlast") == "one\nvalue: *** (end)\nlast"


@each_secret
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("width", [5, 76, 9999])
def test_base64_is_masked_at_every_alignment(secret, encode, width):
    mask = Mask([secret])
    for before in ("", "a", "ab", "api:", "x" * 53):
        for after in ("", "\n", "!?"):
            encoded = encode(f"{before}{secret}{after}".encode()).decode()
            lines = "\n".join(encoded[start : start + width] for start in range(0, len(encoded), width))
            head, tail = mask(f"Basic {lines} sent").replace("\n", "").split("***")
            # What is left are the neighbours' bits, one shared character a side, and padding.
            assert len(head.removeprefix("Basic ")) * 6 < len(before) * 8 + 6
            assert len(tail.removesuffix(" sent").rstrip("=")) * 6 < len(after) * 8 + 12


@pytest.mark.parametrize("name", ["key", "hex", "words", "url"])
def test_a_value_that_pytest_shortened_is_masked(name):
    shown = saferepr(SECRETS[name], maxsize=30)
    assert "..." in shown
    assert Mask([SECRETS[name]])(f"E   assert {shown} == 'x'") == "E   assert '***' == 'x'"


def test_any_long_piece_of_the_random_part_is_masked():
    mask = Mask([KEY, URL])
    for start in range(13, len(KEY) - 10):
        for before in range(1, 7):
            assert mask(f"{'#' * before}{KEY[start : start + 10]}#") == f"{'#' * before}***#"
    assert mask(f"password={URL[22:42]} refused") == "password=*** refused"


@pytest.mark.parametrize(
    ("in_url", "printed", "shown"),
    [
        ("hunter2pass", "hunter2pass", "***"),
        ("Ab%40c9!x", "Ab@c9!x", "***"),
        ("postgres", "postgres", "postgres"),
    ],
)
def test_the_password_of_a_url_is_masked_on_its_own(in_url, printed, shown):
    mask = Mask([f"postgres://app:{in_url}@db.internal/shop"])

    assert mask(f"user=app password={printed} host=db") == f"user=app password={shown} host=db"


def test_a_secret_that_a_cut_runs_through_is_masked():
    mask = Mask([SECRETS["hex"]])
    for cut in range(6, 35):
        assert mask(f"token {SECRETS['hex'][:cut]}…") == "token ***…"
        assert mask(f"{SECRETS['hex'][cut:]} was sent") == "*** was sent"


@pytest.mark.parametrize(
    "text",
    [
        "Keys look like sk-ant-api03-... or sk-ant-api03-XXXX",
        "sk-ant-api03-",
        "Use postgresql://app_user@localhost:5432/app_test here",
        "connection to localhost:5432 failed",
        "-----BEGIN TEST KEY-----\nanother\n-----END TEST KEY-----",
        "the planted-secret test, for-the-payment form",
        "." * 80 + "x" * 80 + "0" * 80,
        "eyJhbGciOiJIUzI1NiJ9.another.token",
    ],
)
def test_ordinary_text_and_public_parts_stay(text):
    mask = Mask([*SECRETS.values(), "key-" + "x" * 30, f"eyJhbGciOiJIUzI1NiJ9.{made_up(40, 4)}"])
    assert mask(text) == text
    assert not any(spelling in text for spelling in mask.spellings)


def test_the_guards_spellings_hold_only_whole_secrets():
    assert not any(spelling in KEY[:-1] + " " + KEY[1:] for spelling in Mask([KEY]).spellings)


def test_a_secret_is_masked_across_chunks_and_where_output_is_cut():
    for shift in range(0, len(KEY), 7):
        output = OutputBuffer(Mask([KEY]), head_bytes=1000)
        data = f"{'#' * (1000 - shift)}{KEY}{'#' * 99}{KEY}{'#' * (TAIL_BYTES - shift - 2000)}{KEY}".encode()
        data += b"#" * (2000 - len(KEY))
        for start in range(0, len(data), 31):
            output.add(data[start : start + 31])
        head, _, tail = output.log().split("\n")
        assert set(head) == {"#"} and tail.strip("#") == "***"
