"""The polls that a campaign may use on a day, and what they say without help from any source."""

from dataclasses import replace
from datetime import date

from hustings.campaign import Campaign
from hustings.engine.calendar import number
from hustings_models.election import Election, Polls
from hustings_models.polls.observations import usable
from hustings_models.polls.pooling import Pooled, pool
from hustings_models.polls.settings import Settings, usual_settings


def last_allowed(campaign: Campaign, day: date) -> date:
    """The latest day of publication that may be used."""
    return min(day, campaign.visits.freeze_polls or day)


def allowed(campaign: Campaign, polls: Polls, day: date) -> Polls:
    return usable(polls, number(last_allowed(campaign, day)))


def model_settings(campaign: Campaign) -> Settings:
    return replace(usual_settings(len(campaign.parties)), shared_error=campaign.visits.poll_error)


def pooled(campaign: Campaign, election: Election, polls: Polls, day: date) -> Pooled:
    """Of at least one allowed poll."""
    return pool(polls, election, number(day), model_settings(campaign))
