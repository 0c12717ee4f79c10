"""Says which rows of a table an erasure stands for."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table

from chinwag.infra.consent.erasures import Erased


@dataclass(frozen=True)
class ErasableRows:
    """The rows that an erasure of less than a whole person deletes, and deletes again if a restore brings them back."""

    kind: Erased
    table: Table
    # The columns, after `network`, that hold the names under which the erasure is recorded.
    names: tuple[str, ...]
    # The values that the rows have in other columns.
    others: Mapping[str, object]

    def matching(self, *values: object) -> list[ColumnElement[bool]]:
        """Return the conditions for the rows whose network and names have those values."""
        wanted = dict(zip(("network", *self.names), values, strict=True), **self.others)
        return [self.table.c[column] == value for column, value in wanted.items()]
