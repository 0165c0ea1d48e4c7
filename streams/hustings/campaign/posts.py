"""The campaign file's `[posts]` table."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from hustings.campaign.section import Section


class PostSettings(Section, frozen=True):
    window_days: Annotated[int, Meta(ge=1, le=7)] = 7
    retrain_days: Annotated[int, Meta(ge=1)] = 7
    """The default method's longest wait between trainings."""
    active_a_day: Annotated[float, Meta(gt=0)] = 10.0
    silent_a_day: Annotated[float, Meta(gt=0)] = 1.5
    polls_open: datetime | None = None
    """Nothing posted from then on is a feature. Without an offset, in the campaign's time zone."""
    vote_words: Annotated[tuple[str, ...], Meta(min_length=1)] = ("vote", "voted")
    vote_phrases: tuple[Annotated[str, Meta(pattern=r"\{party\}")], ...] = ()
    """Further ways to state one's own vote, such as "I am backing {party}"."""
    answers: Path | None = None
    """A table of ordinary accounts whose party is known."""
    organisation_above: Annotated[float, Meta(ge=0, le=1)] = 0.65
    """How sure it must be that a profile is not a person's. train_organisations.py chose it."""
    keep: Path | None = None
    """A table of accounts that count as voters whatever the cleaning makes of them."""
    exclude: Path | None = None
    classifier: Literal["logistic", "tree"] = "logistic"
    """This and the two below serve the paper's method alone."""
    lexicon: Path | None = None
    follows: Path | None = None
