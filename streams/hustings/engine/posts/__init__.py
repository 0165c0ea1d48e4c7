"""Posts as a source of the engine."""

from hustings.campaign import Campaign
from hustings.engine.posts.best import Best
from hustings.engine.posts.paper import Paper
from hustings.engine.posts.rows import Pseudonyms
from hustings.engine.source import AnySource


def source(campaign: Campaign, pseudonyms: Pseudonyms) -> AnySource:
    method = Paper if campaign.method == "paper" else Best
    return method(campaign, pseudonyms)
