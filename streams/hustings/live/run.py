"""A run in Redis: how it begins, which generation of its state is served, and how that ends."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from redis.exceptions import LockNotOwnedError

from hustings.campaign import NAME_PATTERN, Campaign, SourceName
from hustings.engine.calendar import Calendar
from hustings.engine.pseudonyms import fingerprint
from hustings.engine.source_state import SourceState
from hustings.engine.state_schema import PartitionProgress, is_personal
from hustings.errors import HustingsError, InputError
from hustings.live import published
from hustings.live.config import redis_url
from hustings.live.kafka.topics import TopicInfo
from hustings.live.manifest import RELEASE, Generation, RevisionRow, RunManifest, shards_for
from hustings.live.upgrade import upgrade
from hustings.store import Change, Lease, T, codec, rewrite
from hustings.store.redis import RedisStore, connect
from hustings.versions import Stamp, require_known

LONGEST_ALONE_S = 60


class NotStarted(HustingsError):
    pass


class Run:
    def __init__(self, campaign: Campaign, name: str | None = None) -> None:
        if name is not None and not re.fullmatch(NAME_PATTERN, name):
            raise InputError("a run's name may hold only letters, digits, - and _")
        self.campaign, self.name = campaign, name
        self.id = f"{campaign.name}.{name}" if name else campaign.name
        try:
            self._root = RedisStore(connect(redis_url()), self.id, self._lifetime_s)
        except ValueError as error:
            raise InputError(f"HUSTINGS_REDIS: {error}") from None

    @property
    def store(self) -> RedisStore:
        """Of the generation that is served at this moment."""
        manifest = self._stored()
        return self._root.of_generation(manifest.generation if manifest else 0)

    def begin(self, key: str, infos: Mapping[str, TopicInfo]) -> None:
        """Record how the run is made or, if it has begun, take in any new partitions."""
        self._root.require_fit()
        if self._stored() is None:
            with self.alone():
                self._create(key, infos)
        self.upgrade(key)
        known = self.manifest(key).topics
        now = {kind: infos.get(kind, info) for kind, info in known.items()}
        if any(now[kind].id != info.id for kind, info in known.items()):
            raise InputError(f"the topics of {self.id} were made again: start with `--rebuild`")
        if any(now[kind].partitions > info.partitions for kind, info in known.items()):
            with self.alone():
                rewrite(self._root, "run", lambda _: self._widened(key, now))

    def upgrade(self, key: str) -> None:
        """State of an earlier format can be read as it is, but not written to."""
        if self.manifest(key).format < codec.FORMAT:
            with self.alone():
                rewrite(self._root, "run", lambda _: self._upgraded(key))

    def new_manifest(self, key: str, infos: Mapping[str, TopicInfo]) -> RunManifest:
        campaign = self.campaign
        topics = {kind: infos[kind] for kind in (*campaign.sources, "polls")}
        shards = {name: shards_for(campaign, infos[name].partitions) for name in campaign.sources}
        return RunManifest(
            codec.FORMAT, campaign.to_json(), fingerprint(key), topics, shards, release=RELEASE
        )

    def manifest(self, key: str | None = None) -> RunManifest:
        manifest = self._stored()
        if manifest is None:
            raise NotStarted(f"{self.id} has no state in Redis: start `hustings worker`")
        if key is not None:
            self.require_key(key)
        return manifest

    def served(self, key: str | None = None) -> Generation:
        """Changed settings take effect only with the revision that they cause."""
        manifest = self.manifest(key)
        is_outdated = manifest.changed_settings(self.campaign)
        campaign = Campaign.from_json(manifest.campaign) if is_outdated else self.campaign
        store = self._root.of_generation(manifest.generation)
        return Generation(manifest, campaign, store, manifest.states(campaign, store, key))

    def states(self, key: str | None = None) -> dict[SourceName, SourceState]:
        return self.served(key).states

    def is_current(self, served: Generation) -> bool:
        return self._stored() == served.manifest

    def read(self, question: Callable[[Generation], T], key: str | None = None) -> T:
        """Asks again if a revision was swapped in meanwhile, and took the state away."""
        while True:
            served = self.served(key)
            try:
                answer = question(served)
            except Exception:
                if self.is_current(served):
                    raise
            else:
                if self.is_current(served):
                    return answer

    def revisions(self) -> list[RevisionRow]:
        return self._root.items("run", "revisions", RevisionRow)

    def new_generation(self) -> tuple[Lease, int]:
        """The right to swap it in, and its number. Any revision under way is given up."""
        lease = self._root.claim("run")
        number = (self._root.get("run", "generations", int) or 0) + 1
        self._root.commit(lease, Change({"generations": number}))
        self.sweep(number)
        return lease, number

    def sweep(self, newest: int) -> None:
        """Delete the generations up to this one, except that which is served."""
        served = self.manifest().generation
        self._root.delete_generations(lambda number: served != number <= newest)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keeps workers from taking their slots back, or they and the caller would fence each
        other for ever. Nothing depends on it for safety, so it may expire."""
        lock = self._root.client.lock(self._root.key("lock", "alone"), timeout=LONGEST_ALONE_S)
        with suppress(LockNotOwnedError), lock:
            yield

    def is_busy(self) -> bool:
        return bool(self._root.client.exists(self._root.key("lock", "alone")))

    def drop(self) -> None:
        """Delete all but the record of revisions and deliveries. Fences every worker."""
        with self.alone():
            self._root.claim("run")
            self._root.delete_generations(lambda _: True, with_public=True)
            rewrite(self._root, "run", lambda _: Change(delete=["charter"]))

    def require_key(self, key: str) -> bool:
        """Returns whether the run has begun, so that there was a key to compare with."""
        manifest = self._stored()
        if manifest and fingerprint(key) != manifest.check:
            raise InputError(f"HUSTINGS_KEY is not the key that {self.id} was started with")
        return manifest is not None

    def _lifetime_s(self, key: str) -> int | None:
        """Until `keep_days` after the campaign's end or, if that has passed, after now."""
        if not is_personal(key):
            return None
        left = Calendar.of(self.campaign).end(self.campaign.end) - datetime.now(UTC)
        return int((max(left, timedelta()) + timedelta(self.campaign.keep_days)).total_seconds())

    def _stored(self) -> RunManifest | None:
        if (data := self._root.client.get(self._root.key("run", "charter"))) is None:
            return None
        require_known(codec.decode(data, Stamp).format, codec.FORMAT, f"{self.id} in Redis")
        return codec.decode(data, RunManifest)

    def _create(self, key: str, infos: Mapping[str, TopicInfo]) -> None:
        if self._stored() is None:
            lease, manifest = self._root.claim("run"), self.new_manifest(key, infos)
            self._root.delete_generations(lambda number: number > 0)
            if not self.name and published.restore(self.campaign, self._root):
                revision = published.last_revision(self.campaign)
                manifest = replace(manifest, revision=revision, rebuilt=True)
            self._root.commit(lease, Change({"charter": manifest}))

    def _upgraded(self, key: str) -> Change:
        served = self.served(key)
        if served.manifest.format < codec.FORMAT:  # unless another worker came first
            for state in served.states.values():
                upgrade(state)
        return Change({"charter": replace(served.manifest, format=codec.FORMAT)})

    def _widened(self, key: str, infos: dict[str, TopicInfo]) -> Change:
        """A new partition starts level with the slowest. The shards stay until a revision."""
        served = self.served(key)
        served.fence()
        for name, state in served.states.items():
            reached = [progress.watermark for progress in state.partitions_progress()]
            slowest = None if None in reached else min(filter(None, reached))
            for number in range(state.partitions, infos[name].partitions):
                progress = PartitionProgress(state.calendar.eve, watermark=slowest)
                lease = served.store.claim(state.partition_slot(number))
                served.store.commit(lease, Change({"progress": progress}))
        shards = {name: state.shards for name, state in served.states.items()}
        return Change({"charter": replace(served.manifest, topics=infos, shards=shards)})


def runs(campaign: Campaign) -> list[Run]:
    """The live run and every replay, each under its own settings."""
    client, found = Run(campaign).store.client, []
    pattern = re.compile(rf"hustings:{{{campaign.name}(?:\.([\w-]+))?:run}}:charter")
    for stored in client.scan_iter(f"hustings:{{{campaign.name}*:run}}:charter", count=1000):
        if named := pattern.fullmatch(stored.decode()):
            manifest = codec.decode(client.get(stored), RunManifest)
            found.append(Run(Campaign.from_json(manifest.campaign), named[1]))
    return found
