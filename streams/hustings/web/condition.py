"""How things stand behind the figures: what is down, and how old they are."""

from collections.abc import Iterator
from dataclasses import dataclass

from hustings.web.feeds import feeds
from hustings.web.results_view import SOURCES, ResultsView


@dataclass(frozen=True)
class Condition:
    state: str
    """A word or two for the masthead."""
    problems: tuple[str, ...] = ()
    last_record: str | None = None
    """Of a live run."""


def condition(results: ResultsView, usual: str = "") -> Condition:
    """`usual` is the state while nothing is wrong."""
    summary, found = results.raw.summary, list(_problems(results))
    if "live" in summary and summary["live"].get("finished"):
        usual = "Finished"
    times = [source.get("last_record") for source in summary["sources"].values()]
    newest = max(filter(None, times), default=None) if "live" in summary else None
    return Condition(found[0][0] if found else usual, tuple(text for _, text in found), newest)


def _problems(results: ResultsView) -> Iterator[tuple[str, str]]:
    """Each as a state and as a sentence, the gravest first."""
    live = results.raw.summary.get("live")
    if results.outage:
        yield "Cannot read the latest results", results.outage
    elif live and not live["kafka"]:
        yield "Kafka is down", "Kafka cannot be reached."
    elif live and (live["lag"] or not live["finished"]):
        waiting = f"Records waiting in Kafka: {live['lag']:,}."
        if live["workers"] == 0:
            yield "No worker", "No worker is running."
        elif live["stalled"]:
            yield "Stalled", "No worker has counted a record for over half a minute."
        if live["lag"] and (live["workers"] == 0 or live["stalled"]):
            yield "Behind", waiting
        for feed in feeds(results):
            if feed.is_silent:
                name = SOURCES[feed.source]
                yield "A feed is silent", f"{name}: no record since {feed.last_record}."
