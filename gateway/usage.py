"""Add up a room's `used` records."""

from collections import defaultdict
from collections.abc import Iterable

from csp.protocol.records import Record, Used
from csp.protocol.usage import AskUsage, Period, Spending, Usage

_UNKNOWN_MODEL = "unknown"


def add_up(records: Iterable[Record], wanted: AskUsage, present: Iterable[str]) -> Usage:
    tables = ("seats", "models", "days", "runs", "turns")
    sums: dict[str, dict[str, Spending]] = {name: defaultdict(Spending) for name in tables}
    sums["seats"].update(dict.fromkeys(present, Spending()))
    periods: dict[float, dict[str, Spending]] = defaultdict(lambda: defaultdict(Spending))
    for used in records:
        when = used.moment.astimezone()
        if not isinstance(used, Used) or when.timestamp() < wanted.since:
            continue
        if wanted.run not in (None, used.run):
            continue
        rows = {
            "seats": used.seat,
            "models": used.model or (_UNKNOWN_MODEL if used.spending.tokens else None),
            "days": when.date().isoformat(),
            "runs": used.run and str(used.run),
            "turns": wanted.turns and used.turn and f"{used.seat}#{used.turn}",
        }
        for table, row in rows.items():
            if row:
                sums[table][str(row)] += used.spending
        if wanted.every:
            number = (when.timestamp() - wanted.since) // wanted.every
            periods[wanted.since + number * wanted.every][used.seat] += used.spending
    series = [Period(start=start, seats=periods[start]) for start in sorted(periods)]
    total = sum(sums["seats"].values(), Spending())
    return Usage.model_validate({"total": total, "periods": series, **sums})
