"""Files and messages as people have them, read into the canonical records of `batch`."""

from hustings.inputs.campaign_file import load_campaign
from hustings.inputs.first import (
    decode_events,
    decode_polls,
    encode_events,
    encode_polls,
    read_events,
    read_polls,
    read_results,
    read_roster,
    read_table,
    read_truth,
)

__all__ = [
    "decode_events",
    "decode_polls",
    "encode_events",
    "encode_polls",
    "load_campaign",
    "read_events",
    "read_polls",
    "read_results",
    "read_roster",
    "read_table",
    "read_truth",
]
