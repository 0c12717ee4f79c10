"""Money set aside for calls in flight, where all bots see it. Each function runs inside the caller's transaction.

A reservation that is not renewed lapses: it then counts as `if_lost` if its call had left, and as nothing if not. Its
rows stay, so a holder that was only cut off can still settle it, and settling twice changes nothing.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from chinwag.infra.store.tables import reservations, spending

# A period's name and a spender, which the tables keep in their column `account`.
Key = tuple[str, str]

_row = reservations.c
_ADD = text(
    "INSERT INTO spending (period, account, amount) VALUES (:period, :account, :amount) "
    "ON CONFLICT (period, account) DO UPDATE SET amount = spending.amount + excluded.amount"
)


class Totals(NamedTuple):
    """What has been spent, and what is set aside for calls in flight, in billionths of a dollar."""

    spent: Counter[Key]
    reserved: Counter[Key]


def totals(db: Connection, keys: Collection[Key], now: float) -> Totals:
    """Return the totals of those keys. A lapsed reservation whose call had begun counts as spent."""
    periods, spenders = {period for period, _ in keys}, {spender for _, spender in keys}
    found = Totals(Counter(), Counter())
    settled = select(spending).where(spending.c.period.in_(periods), spending.c.account.in_(spenders))
    found.spent.update({(row.period, row.account): row.amount for row in db.execute(settled)})
    live = _row.expires > now
    sums = func.sum(_row.amount).filter(live), func.sum(_row.if_lost).filter(~live, _row.begun)
    held = select(_row.period, _row.account, *sums).where(_row.period.in_(periods), _row.account.in_(spenders))
    for period, spender, reserved, lapsed in db.execute(held.group_by(_row.period, _row.account)):
        found.reserved[period, spender] += reserved or 0
        found.spent[period, spender] += lapsed or 0
    return found


def add(db: Connection, call: str, keys: Collection[Key], amount: int, until: float) -> None:
    """Reserve `amount` for the call under each key, until that time."""
    same = {"call": call, "amount": amount, "begun": False, "expires": until}
    db.execute(reservations.insert(), [{"period": period, "account": spender, **same} for period, spender in keys])


def begin(db: Connection, call: str, if_lost: Mapping[Key, int]) -> None:
    """Note that the call is being sent, and what counts as spent if its reservation lapses."""
    for (period, spender), amount in if_lost.items():
        row = reservations.update().filter_by(call=call, period=period, account=spender)
        db.execute(row.values(begun=True, if_lost=amount))


def renew(db: Connection, calls: Collection[str], until: float) -> None:
    """Extend those calls' reservations until that time."""
    db.execute(reservations.update().where(_row.call.in_(calls)).values(expires=until))


def settle(db: Connection, call: str, cost: Mapping[Key, int]) -> None:
    """Replace the call's reservation by its real cost."""
    gone = db.execute(reservations.delete().where(_row.call == call).returning(_row.period, _row.account))
    spend(db, {(period, spender): cost.get((period, spender), 0) for period, spender in gone})


def spend(db: Connection, amounts: Mapping[Key, int]) -> None:
    """Add those amounts to what has been spent."""
    rows = [{"period": key[0], "account": key[1], "amount": amount} for key, amount in amounts.items() if amount]
    if rows:
        db.execute(_ADD, rows)


def delete_before(db: Connection, day: str, month: str) -> None:
    """Delete the spending and reservations of periods before that day, except those of that month."""
    for table in (spending, reservations):
        # A month's name sorts before its days'.
        past = (table.c.period < day) & (table.c.period != month)
        db.execute(table.delete().where(past))
