"""Files and messages as people have them, read into the canonical records of `batch`."""

from hustings.inputs.campaign_file import load_campaign
from hustings.inputs.events import decode_events, encode_events, read_events
from hustings.inputs.lists import read_results, read_roster, read_truth
from hustings.inputs.polls import decode_polls, encode_polls, read_polls
from hustings.inputs.rows import read_table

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
