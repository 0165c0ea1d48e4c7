"""A campaign's topics: their names, and making, checking and measuring them with kafka-python."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import TopicAlreadyExistsError, TopicAuthorizationFailedError

from hustings.campaign import Campaign
from hustings.errors import HustingsError, InputError
from hustings.live.config import kafka_options

DEFAULT_PARTITIONS = 4
LARGEST_RECORD_BYTES = 8_000_000
"""Managed services allow 8 MB."""
PATIENCE_S = 30
SINGLE = "polls", "estimates", "alerts", "rejected"
"""Topics with one partition, because their order matters."""
RESTORE = "Restore Redis or Kafka from a backup, or backtest an archive"

_CONFIGS = {
    "retention.ms": "-1",  # Kafka's week would drop a campaign's beginning before its end
    "retention.bytes": "-1",
    "cleanup.policy": "delete",  # compaction would keep one event for each user
    "max.message.bytes": str(LARGEST_RECORD_BYTES),
}
_LOSSLESS = "retention.ms", "retention.bytes", "cleanup.policy"


class OutOfReach(HustingsError):
    """Kafka no longer holds an offset."""


@dataclass(frozen=True)
class TopicInfo:
    id: str
    """Changes when a topic is deleted and made again."""
    partitions: int


def topic(campaign: Campaign, kind: str) -> str:
    return f"hustings.{campaign.name}.{kind}"


def describe(campaign: Campaign) -> dict[str, TopicInfo]:
    """Of those of the campaign's topics that exist, by kind."""
    kinds = {topic(campaign, kind): kind for kind in (*campaign.sources, *SINGLE)}
    with closing(KafkaAdminClient(**kafka_options())) as admin:
        present = [name for name in admin.list_topics() if name in kinds]
        described = admin.describe_topics(present) if present else []
    return {
        kinds[about["name"]]: TopicInfo(str(about.get("topic_id")), len(about["partitions"]))
        for about in described
    }


def create(campaign: Campaign, partitions: int | None = None) -> dict[str, TopicInfo]:
    present = describe(campaign)
    for source in campaign.sources:
        if partitions and source in present and present[source].partitions != partitions:
            has = present[source].partitions
            raise InputError(f"{topic(campaign, source)} exists, with {has} partitions")
    wanted = dict.fromkeys(SINGLE, 1)
    wanted |= dict.fromkeys(campaign.sources, partitions or DEFAULT_PARTITIONS)
    missing = {
        topic(campaign, kind): {"num_partitions": count, "configs": _CONFIGS}
        for kind, count in wanted.items()
        if kind not in present
    }
    if not missing:
        return present
    _create(missing | _changelog(campaign.name))  # so that workers need not create any
    return describe(campaign)


def create_changelog(run_id: str) -> None:
    _create(_changelog(run_id))


def _changelog(run_id: str) -> dict[str, Any]:
    """Of the Faust table. Faust would make it with one replica, whatever the broker's default."""
    compacted = {"num_partitions": 1, "configs": _CONFIGS | {"cleanup.policy": "compact"}}
    return {f"hustings.{run_id}-em-changelog": compacted}


def _create(wanted: Mapping[str, Any]) -> None:
    """Kafka asks for the right to create a topic even if it exists, so those are left out."""
    with closing(KafkaAdminClient(**kafka_options())) as admin:
        for name in wanted.keys() - set(admin.list_topics()):
            try:
                admin.create_topics({name: wanted[name]})
            except TopicAlreadyExistsError:  # another process was quicker
                pass
            except TopicAuthorizationFailedError:
                raise HustingsError(
                    f"Kafka allows this user neither to see nor to create {name}"
                ) from None
        admin.wait_for_topics(list(wanted))


def delete(campaign: Campaign) -> int:
    """With the topics of its replays. Returns how many there were."""
    prefix, changelog = topic(campaign, ""), _changelog(campaign.name)
    with closing(KafkaAdminClient(**kafka_options())) as admin:
        if own := [n for n in admin.list_topics() if n.startswith(prefix) or n in changelog]:
            admin.delete_topics(own)
    return len(own)


def check_settings(campaign: Campaign) -> list[str]:
    """Stop Kafka from dropping the records that results are computed from, or else refuse to go on.

    Returns what the user should be told. A time limit is the operator's choice, and is left alone.
    """
    names, notes = [topic(campaign, kind) for kind in (*campaign.sources, "polls")], []
    with closing(KafkaAdminClient(**kafka_options())) as admin:
        asked = [ConfigResource("topic", name) for name in names]
        found = admin.describe_configs(asked, config_filter="all").get("topic", {})
        for name in names:
            if not (settings := found.get(name)):
                notes.append(f"The settings of {name} are unchecked: that needs DescribeConfigs.")
                continue
            faults = {}
            for key in _LOSSLESS:
                value, source = settings[key]["value"], settings[key]["config_source"]
                if value == _CONFIGS[key]:
                    continue
                if key == "cleanup.policy" or source != "DYNAMIC_TOPIC_CONFIG":
                    faults[key] = _CONFIGS[key]
                else:
                    notes.append(f"{name} has {key}={value}. Once records go, no day is revised.")
            if faults:
                notes.append(_alter(admin, name, faults))
    return notes


def _alter(admin: Any, name: str, settings: dict[str, str]) -> str:
    listed = ", ".join(f"{key}={value}" for key, value in settings.items())
    answer = admin.alter_configs([ConfigResource("topic", name, settings)], raise_on_unknown=False)
    if answer["topic"][name] != "OK":
        raise InputError(f"Kafka would drop records of {name}: give the topic {listed}")
    return f"{name} was given {listed}, so that Kafka keeps its records."


def require(campaign: Campaign) -> dict[str, TopicInfo]:
    present = describe(campaign)
    if missing := [kind for kind in (*campaign.sources, *SINGLE) if kind not in present]:
        raise HustingsError(
            f"there is no topic {topic(campaign, missing[0])}: run `hustings publish`"
        )
    return present


def consumer() -> Any:
    """For asking about offsets. `reader` reads the records."""
    return KafkaConsumer(
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        isolation_level="read_committed",
        metadata_max_age_ms=5000,  # so that it soon sees new partitions
        **kafka_options(),
    )


def extents(client: Any, name: str) -> list[range]:
    """The offsets that each partition holds."""
    partitions = [TopicPartition(name, p) for p in sorted(client.partitions_for_topic(name) or ())]
    starts = client.beginning_offsets(partitions, timeout_ms=PATIENCE_S * 1000)
    ends = client.end_offsets(partitions, timeout_ms=PATIENCE_S * 1000)
    return [range(starts[partition], ends[partition]) for partition in partitions]


def out_of_reach(name: str, partition: int, offset: int, held: range) -> str:
    return (
        f"{name} partition {partition} is needed from offset {offset}, but holds {held.start} to "
        f"{held.stop}: Kafka no longer has these records. {RESTORE}"
    )


def require_whole(campaign: Campaign) -> None:
    """State may be dropped only while the topics can still rebuild it."""
    with closing(consumer()) as client:
        for name in (topic(campaign, kind) for kind in (*campaign.sources, "polls")):
            for partition, held in enumerate(extents(client, name)):
                if held.start:
                    raise OutOfReach(out_of_reach(name, partition, 0, held))
