"""The way from the browser into the app's network: SOCKS5, since Chromium speaks it for every protocol."""

import asyncio
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_NAME = 3
_ADDRESS_BYTES = {1: 4, 4: 16}
_CONNECTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 5))


async def join(one: Stream, other: Stream) -> None:
    """Carries bytes both ways until either side ends."""

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while chunk := await reader.read(2**18):
                writer.write(chunk)
                await writer.drain()
        writer.close()

    await asyncio.gather(carry(one[0], other[1]), carry(other[0], one[1]))


async def to_loopback(port: int) -> Stream:
    """Node listens on either address, as `localhost` happens to resolve."""
    try:
        return await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return await asyncio.open_connection("::1", port)


async def serve_socks(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(b"\5\0")
        kind = (await reader.readexactly(4))[3]
        if kind == _NAME:
            host = (await reader.readexactly((await reader.readexactly(1))[0])).decode()
        else:
            host = str(ipaddress.ip_address(await reader.readexactly(_ADDRESS_BYTES[kind])))
        server = await _connect(host, int.from_bytes(await reader.readexactly(2)))
    except (OSError, EOFError):
        writer.write(_REFUSED)
        writer.close()
    else:
        writer.write(_CONNECTED)
        await join((reader, writer), server)


async def _connect(host: str, port: int) -> Stream:
    """Other machines are reached as the dev server would reach them: through the allow-list."""
    if host in ("localhost", "127.0.0.1", "0.0.0.0", "::1") or host.endswith(".localhost"):
        return await to_loopback(port)
    if not (proxy := getproxies_environment().get("https")):
        return await asyncio.open_connection(host, port)
    address = urlsplit(proxy if "://" in proxy else f"//{proxy}")
    reader, writer = await asyncio.open_connection(address.hostname, address.port or 80)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    writer.write(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n\r\n".encode())
    if (await reader.readuntil(b"\r\n\r\n")).split()[1:2] != [b"200"]:
        writer.close()
        raise ConnectionRefusedError(host)
    return reader, writer
