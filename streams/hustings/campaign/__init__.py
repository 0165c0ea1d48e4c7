"""The campaign file. `hustings.inputs.load_campaign` reads one, with its regions."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, field, json
from msgspec.structs import replace

from hustings.campaign.alerts import AlertSettings
from hustings.campaign.inputs import InputSettings
from hustings.campaign.posts import PostSettings
from hustings.campaign.seats import Coalition, SeatSettings
from hustings.campaign.section import Section
from hustings.campaign.visits import VisitSettings

SourceName: TypeAlias = str
"""One of the names in the registry, `hustings.sources`."""
Method = Literal["best", "paper"]
NATIONAL = "national"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$"
"""What is safe in a topic's name and a Redis key. The dot is left to separate the parts."""
LONGEST_CAMPAIGN_DAYS = 3660
MAX_PARTIES = 100


class Party(Section, frozen=True):
    id: Annotated[str, Meta(min_length=1)]
    name: str | None = None
    colour: str | None = None
    hashtags: tuple[str, ...] = ()
    leaders: tuple[str, ...] = ()
    regions: tuple[str, ...] | None = None
    """Where it stands; everywhere if left out."""
    sites: tuple[Annotated[str, Meta(min_length=1)], ...] = ()
    """A few outlets that its supporters are known to read."""


class Region(Section, frozen=True):
    id: str
    name: str | None = None
    population: float | None = None
    seats: int | None = None


class Result(Section, frozen=True):
    region: str
    shares: tuple[float | None, ...]
    """In percent, for each party that had one."""


class Margin(Section, frozen=True):
    attribute: str
    value: str
    share: float
    """Of the population, from 0 to 1."""


class Event(Section, frozen=True):
    day: date
    name: str


class Campaign(Section, frozen=True):
    name: Annotated[str, Meta(pattern=NAME_PATTERN)]
    start: date
    end: date
    parties: Annotated[tuple[Party, ...], Meta(min_length=2, max_length=MAX_PARTIES)]
    timezone: str = "UTC"
    languages: tuple[str, ...] = ()
    method: Method = "best"
    grace_minutes: Annotated[int, Meta(ge=0, le=1440)] = 60
    keep_days: Annotated[int, Meta(ge=1, le=3660)] = 90
    """How long Redis keeps per-user state after the campaign's end, or its last write if later."""
    partitions_per_shard: Annotated[int, Meta(ge=1)] = 4
    """Each shard of a live run adds a fixed cost to every seal, and can have its own worker."""
    winner_takes_all: bool = False
    """Does the winner of a region take all its seats?"""
    seats: SeatSettings | None = None
    coalitions: tuple[Coalition, ...] = ()
    previous: Path | None = None
    """The last election's results."""
    previous_results: tuple[Result, ...] = ()
    """Filled from that file."""
    margins: tuple[Margin, ...] = ()
    """Filled from the population file."""
    roster: Path | None = None
    polls: Path | None = None
    regions_file: Path | None = field(default=None, name="regions")
    regions: tuple[Region, ...] = field(default=(), name="region")
    """Filled from the regions file or, without one, from the regions that the polls name."""
    map: Path | None = None
    """A GeoJSON file of the regions."""
    events: tuple[Event, ...] = ()
    extra_sources: tuple[SourceName, ...] = ()
    """Those to run besides posts, which a roster turns on, and visits, which polls do."""
    posts: PostSettings = PostSettings()
    visits: VisitSettings = VisitSettings()
    alerts: AlertSettings = AlertSettings()
    inputs: InputSettings = InputSettings()

    def __post_init__(self) -> None:
        if self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        if (self.end - self.start).days >= LONGEST_CAMPAIGN_DAYS:
            raise ValueError(f"start to end is over the limit of {LONGEST_CAMPAIGN_DAYS} days")
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f'timezone "{self.timezone}" is not a name like Europe/Berlin'
            ) from None
        ids = [party.id.casefold() for party in self.parties]
        if twice := [party.id for party in self.parties if ids.count(party.id.casefold()) > 1]:
            raise ValueError(f'party "{twice[0]}" is listed twice')
        if reserved := {"none", "user", "predicted", "region"}.intersection(ids):
            raise ValueError(f'"{reserved.pop()}" has another meaning here and cannot name a party')
        if unknown := set(self.inputs.parties).difference(self.party_ids):
            raise ValueError(f'inputs.parties: "{min(unknown)}" is not the id of a party')
        if not self.sources:
            raise ValueError("give a roster (for posts), polls (alone or for visits) or both")
        for subscriber in self.alerts.subscribers:
            if unknown := set(subscriber.sources) - {"posts", "visits", *self.extra_sources}:
                raise ValueError(f'subscriber "{subscriber.name}": "{min(unknown)}" is no source')
        if self.seats and self.winner_takes_all:
            raise ValueError("seats go by [seats] or by winner_takes_all: remove one")
        self._check_coalitions()

    def _check_coalitions(self) -> None:
        names = [coalition.name for coalition in self.coalitions]
        for coalition in self.coalitions:
            about = f'coalition "{coalition.name}"'
            if names.count(coalition.name) > 1:
                raise ValueError(f"{about} is listed twice")
            if len(set(coalition.parties)) < len(coalition.parties):
                raise ValueError(f"{about} lists a party twice")
            if unknown := [party for party in coalition.parties if party not in self.party_ids]:
                raise ValueError(
                    f'{about}: "{unknown[0]}" is not one of {", ".join(self.party_ids)}'
                )

    def to_json(self) -> bytes:
        """For storing beside the state that it shaped. Subscribers are left out."""
        stored = replace(self, alerts=replace(self.alerts, subscribers=()))
        return json.encode(stored, enc_hook=lambda path: str(path.resolve()))

    @staticmethod
    def from_json(data: bytes) -> "Campaign":
        return json.decode(data, type=Campaign, dec_hook=lambda _, path: Path(path))

    @property
    def party_ids(self) -> list[str]:
        return [party.id for party in self.parties]

    @property
    def region_ids(self) -> list[str]:
        return [region.id for region in self.regions]

    @property
    def sources(self) -> list[SourceName]:
        needs: dict[SourceName, Path | None] = {"posts": self.roster, "visits": self.polls}
        return list(dict.fromkeys([*filter(needs.get, needs), *self.extra_sources]))
