"""The lead's estimates for the open days, from the sums that the shards keep fresh."""

from datetime import date

from hustings.engine.state import Figures, OpenSums, Sums
from hustings.engine.stream import Stream


def open_sums(stream: Stream, sealed: date) -> dict[date, Sums] | None:
    """The open days' sums over all shards; None until each has caught up with the last seal."""
    parts = [stream.store.get(stream.shard_slot(s), "open", OpenSums) for s in range(stream.shards)]
    current = [part.days for part in parts if part and part.sealed == sealed]
    if len(current) < len(parts):
        return None
    days = sorted(set.intersection(*map(set, current)))
    return {day: sum((part[day] for part in current), Sums()) for day in days}


def provisional(stream: Stream, sums: dict[date, Sums]) -> list[Figures]:
    served, track, figures = stream.served(), stream.trail().track, []
    for day, summed in sums.items():
        estimate = stream.source.estimate(
            served.model, track, summed.shares, day, stream.known(day)
        )
        figures.append(Figures(day, estimate.shares, served.version))
        track = estimate.track
    return figures
