"""The one estimate that the headline, the chances, the alerts and `effect` are all read from."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from hustings.campaign import Campaign
from hustings.engine.calendar import number
from hustings.engine.model_inputs import election
from hustings.engine.shifts.alert import daily_rate
from hustings.sources.polls import model_settings
from hustings_models.browsing.regional_correction import Panel
from hustings_models.election import Polls
from hustings_models.polls.opinion import Opinion
from hustings_models.shifts import calibration
from hustings_models.shifts.opinion import opinion
from hustings_models.shifts.posterior import Shift
from hustings_models.shifts.reading import Reading
from hustings_models.shifts.tracker import Tracker


def followed(
    campaign: Campaign,
    tracker: Tracker,
    day: date,
    readings: Mapping[str, Reading],
    polls: Polls,
    polled: Opinion | None,
) -> tuple[Tracker, list[Shift]]:
    """A day later, with the new shifts. `polled` is what the polls say alone, if there are any."""
    settings = model_settings(campaign)
    tests = [
        (shift.apparent, calibration.polled_size(shift, polls, polled.share, settings))
        for shift in tracker.shifts
        if polled and shift.region < 0
    ]
    witnesses = {
        name: (
            reading,
            calibration.trust(
                reading.shown, [(sizes[name], test) for sizes, test in tests if name in sizes]
            ),
        )
        for name, reading in readings.items()
    }
    return tracker.then(number(day), witnesses, daily_rate(campaign, day))


def confirmed(campaign: Campaign, tracker: Tracker, polls: Polls, polled: Opinion) -> Tracker:
    """With each national shift's size as the polls on both sides of it have corrected it."""
    settings = model_settings(campaign)
    shifts = tuple(
        calibration.updated(shift, calibration.polled_size(shift, polls, polled.share, settings))
        if shift.region < 0
        else shift
        for shift in tracker.shifts
    )
    return replace(tracker, shifts=shifts)


def current(campaign: Campaign, believed: Tracker, polls: Polls, panel: Panel | None) -> Opinion:
    """`believed` is a tracker that the polls have `confirmed`."""
    return opinion(polls, election(campaign), believed, panel, model_settings(campaign))
