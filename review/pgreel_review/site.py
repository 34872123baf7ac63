"""What the routes share: connections, the searcher's name and a folder for temporary files."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import psycopg
from fastapi import Depends, Request, Response
from psycopg_pool import AsyncConnectionPool
from pydantic import Field
from starlette.requests import ClientDisconnect

from pgreel.database.connection import session_settings

Id = Annotated[int, Field(ge=0, lt=2**63)]
Count = Annotated[int, Field(ge=0, le=1000)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
Call = tuple[Any, ...]
"""A SQL expression, followed by its parameters."""

_A_YEAR_S = 365 * 86400


class Site:
    """A slow search never holds up a picture or a judgment: those use `quick` connections, and it a `warm` one."""

    def __init__(self, dsn: str, searcher: str, folder: Path) -> None:
        self.dsn, self.searcher, self.folder = dsn, searcher, folder
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # The page reports a lost connection.
        options: dict[str, Any] = {
            "kwargs": {
                "autocommit": True,
                "fallback_application_name": "pgreel review",
                "client_encoding": "UTF8",
                "prepare_threshold": None,
            },
            "check": self._check,
            "max_lifetime": _A_YEAR_S,
            "open": False,
        }
        self.quick = AsyncConnectionPool(dsn, min_size=3, timeout=10, configure=_configure, **options)
        self.warm = AsyncConnectionPool(dsn, min_size=2, timeout=120, configure=_warm_up, **options)

    async def _check(self, connection: psycopg.AsyncConnection[Any]) -> None:
        """A restart ends all connections, and a pool would pause longer after each one that it finds dead."""
        try:
            await AsyncConnectionPool.check_connection(connection)
        except psycopg.Error:
            await asyncio.gather(self.quick.check(), self.warm.check())
            raise

    async def value(self, query: str, *parameters: Any) -> Any:
        """The first value of the first row, or None without a row."""
        return await _value(self.quick, query, parameters)

    async def json(self, expression: str, *parameters: Any) -> Response:
        return _json(await self.value(f"SELECT to_jsonb({expression})::text", *parameters))

    async def json_after(self, changes: Sequence[Call], expression: str, *parameters: Any) -> Response:
        """Like `json`, after some calls in the same transaction."""
        async with self.quick.connection() as connection, connection.transaction():
            for call, *arguments in changes:
                await connection.execute(f"SELECT {call}".encode(), arguments)
            cursor = await connection.execute(f"SELECT to_jsonb({expression})::text".encode(), parameters)
            [(text,)] = await cursor.fetchall()
        return _json(text)

    async def left_out(self, request: Request, features: Call, collection: str | None) -> tuple[list[str], list[Any]]:
        """The features that an expression gives, and the videos that lack them, by collection."""
        expression, *arguments = features
        query = f"SELECT jsonb_build_array(f, reel._left_out(f, %s)) FROM CAST({expression} AS text[]) f"
        needed, lacking = await _unless_gone(request, _value(self.quick, query, (collection, *arguments)))
        return needed, lacking

    async def slow_json(self, request: Request, expression: str, *parameters: Any) -> Response:
        """Like `json`, on a warm connection. The query is canceled if the page stops waiting for it."""
        return _json(await _unless_gone(request, _value(self.warm, f"SELECT to_jsonb({expression})::text", parameters)))


async def _site(request: Request) -> Site:
    return request.state.site


Here = Annotated[Site, Depends(_site)]


async def _configure(connection: psycopg.AsyncConnection[Any]) -> None:
    cursor = await connection.execute("SELECT pg_backend_pid()")
    if await cursor.fetchone() != (connection.info.backend_pid,):
        return  # A pooler would pass the settings on to other clients.
    # Compiling a query takes longer than running any of the page's.
    for setting in {"jit": "off", **session_settings()}.items():
        await connection.execute("SELECT set_config(%s, %s, false)", setting)


async def _warm_up(connection: psycopg.AsyncConnection[Any]) -> None:
    await _configure(connection)
    with suppress(psycopg.Error):  # The first real search then reports what is wrong.
        await connection.execute("SELECT reel._warm_up()")


async def _value(pool: AsyncConnectionPool[Any], query: str, parameters: tuple[Any, ...]) -> Any:
    async with pool.connection() as connection:
        cursor = await connection.execute(query, parameters, binary=True)
        row = await cursor.fetchone()
        return None if row is None else row[0]


async def _unless_gone(request: Request, query: Coroutine[Any, Any, Any]) -> Any:
    work, gone = asyncio.create_task(query), asyncio.create_task(_disconnection(request))
    try:
        await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            raise ClientDisconnect
        return work.result()
    finally:
        work.cancel()
        gone.cancel()


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _json(text: str | None) -> Response:
    return Response(text or "null", media_type="application/json")
