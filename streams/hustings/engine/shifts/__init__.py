"""Alerts: shifts at each seal and, live, early warnings and the volume of the feed."""

from hustings.engine.shifts.alert import Alert
from hustings.engine.shifts.hourly import Vigil, observe
from hustings.engine.shifts.sealed import Watch, detect, tally

__all__ = ["Alert", "Vigil", "Watch", "detect", "observe", "tally"]
