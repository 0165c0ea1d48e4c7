"""Alerts: shifts at each seal and, live, early warnings and the volume of the feed."""

from hustings.engine.shifts.alert import Alert
from hustings.engine.shifts.hourly import HourlyState
from hustings.engine.shifts.sums import Report, report, tally

__all__ = ["Alert", "HourlyState", "Report", "report", "tally"]
