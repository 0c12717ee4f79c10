"""Makes PostgreSQL take and give the values that SQLite does, so that no query need know which it runs on.

Integers have 64 bits, a sum of them is an `int`, text sorts by its bytes whatever the server's locale, and any `str`
can be stored.
"""

from typing import Any

from psycopg import Connection
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from sqlalchemy import BigInteger, Column, Integer, Text
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler, PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

URL = "postgresql+chinwag://"


class _Integer(BigInteger):
    """An integer that is bound with no cast to 32 bits."""


class _Types(PGTypeCompiler):
    def visit_integer(self, type_: Integer, **options: Any) -> str:
        return "BIGINT"


class _Tables(PGDDLCompiler):
    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        words: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        return f'{words} COLLATE "C"' if isinstance(column.type, Text) else words


class Dialect(PGDialect_psycopg):
    """SQLAlchemy's psycopg dialect, with 64-bit integers and text that sorts by its bytes."""

    supports_statement_cache = True
    type_compiler_cls = _Types
    ddl_compiler = _Tables
    colspecs = {**PGDialect_psycopg.colspecs, Integer: _Integer}  # noqa: RUF012


class _Text(Dumper):
    def dump(self, text: str) -> bytes:
        # PostgreSQL's text can't hold NUL.
        return text.replace("\0", "\ufffd").encode(errors="replace")


class _Number(Loader):
    def load(self, data: Buffer) -> float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


def adapt(connection: Connection[Any]) -> None:
    """Make the connection accept any `str`, and return whole sums as `int`."""
    connection.adapters.register_dumper(str, _Text)
    connection.adapters.register_loader("numeric", _Number)


registry.register("postgresql.chinwag", __name__, Dialect.__name__)
