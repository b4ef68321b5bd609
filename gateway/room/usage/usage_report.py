"""Add up a room's `used` records."""

from collections import defaultdict
from collections.abc import Iterable

from csp.protocol.records import Record, UsageRecorded
from csp.protocol.usage import UNKNOWN_MODEL, GetUsage, UsagePeriod, UsageReport, UsageTotals


def add_up(records: Iterable[Record], wanted: GetUsage, present: Iterable[str]) -> UsageReport:
    tables = ("seats", "models", "days", "runs", "turns")
    sums: dict[str, dict[str, UsageTotals]] = {name: defaultdict(UsageTotals) for name in tables}
    sums["seats"].update(dict.fromkeys(present, UsageTotals()))
    periods: dict[float, dict[str, UsageTotals]] = defaultdict(lambda: defaultdict(UsageTotals))
    for used in records:
        when = used.moment.astimezone()
        if not isinstance(used, UsageRecorded) or when.timestamp() < wanted.since:
            continue
        if wanted.run not in (None, used.run):
            continue
        rows = {
            "seats": used.seat,
            "models": used.model or (UNKNOWN_MODEL if used.spending.tokens else None),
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
    series = [UsagePeriod(start=start, seats=periods[start]) for start in sorted(periods)]
    total = sum(sums["seats"].values(), UsageTotals())
    return UsageReport.model_validate({"total": total, "periods": series, **sums})
