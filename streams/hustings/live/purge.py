"""Deletes a campaign's topics, and all that Redis holds about single users. The results stay."""

from functools import partial

from msgspec.structs import replace

from hustings.campaign import Campaign
from hustings.engine.reference_data import ReferenceData
from hustings.engine.state_schema import PERSONAL, REFERENCE, PartitionProgress, is_personal
from hustings.live import config
from hustings.live.kafka import topics
from hustings.live.run import runs
from hustings.store import Change, Store, rewrite


def purge(campaign: Campaign) -> tuple[int, int]:
    """Returns the numbers of topics and runs. The topics go first, so no worker can count again."""
    with config.reaching():
        stored, deleted = runs(campaign), topics.delete(campaign)
        for run in stored:
            with run.alone():
                run.new_generation()  # deletes any revision under way
                served = run.served()
                served.fence()
                for slot in served.slots():
                    rewrite(served.store, slot, partial(_purged, served.store))
    return deleted, len(stored)


def _purged(store: Store, slot: str) -> Change:
    put: dict[str, object] = {}
    if slot == REFERENCE:
        reference = ReferenceData.read(store)
        put |= replace(reference, forgotten={}, forgotten_at={}, survey_check=None).change().put
    elif progress := store.get(slot, "progress", PartitionProgress):
        put["progress"] = replace(progress, latest={})
    return Change(put, delete=[*PERSONAL, *filter(is_personal, store.keys(slot))])
