"""What there is to say of the default model: what taught it, how well it does, and its weights."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from hustings.campaign import Campaign
from hustings.engine.source import Diagnostics, Tables
from hustings.inputs.columns import key
from hustings.sources.visits.model import Model, Teaching
from hustings.sources.visits.panel import NO_CEILING, Panel
from hustings_models.browsing.raking import effective_size
from hustings_models.election import MIN_PEOPLE

ADDS_NOTHING = (
    "The browsing panel adds nothing: what people visit does not tell the parties apart clearly "
    "enough, so the visits estimate is the poll average. Regional polls, each party's sites and "
    "panelists' answers can all teach it."
)
TOLERANCE = 0.02
"""A weighted share that is further than this from its margin is reported."""


def findings(campaign: Campaign, model: Model, panel: Panel, sites: Tables) -> Diagnostics:
    fit = model.fit
    size = effective_size(model.weights(panel.sampled)) * NO_CEILING / panel.ceiling
    scores: dict[str, Any] = {"informative": fit.is_informative, "evidence": fit.evidence}
    scores["effective_sample_size"] = round(size) if len(panel.total) >= MIN_PEOPLE else None
    tables, notes = (dict(sites), []) if fit.is_informative else ({}, [ADDS_NOTHING])
    if teaching := fit.teaching:
        scores |= {"teachers": teaching.trust, "outvoted_sites": teaching.outvoted}
        if teaching.cross_validation:
            scores["cross_validation"] = teaching.cross_validation
        notes += _on_teachers(campaign, teaching)
    if fit.weighting and len(weights := fit.weighting.table(panel.sampled)):
        # Exact shares would give a small group's count away, unless they are among the others.
        shown, parts = weights.filter(pl.col("users") >= MIN_PEOPLE), pl.col("panel", "weighted")
        tables["margins"] = shown.drop("users").with_columns(
            (parts / parts.sum().over("attribute")).round(3)
        )
        notes += _on_margins(campaign, weights)
    return Diagnostics(tables, scores, tuple(notes))


def _on_teachers(campaign: Campaign, teaching: Teaching) -> Iterator[str]:
    if teaching.outvoted:
        yield (
            "These sites were left out, because their readers lean away from the party that lists "
            f"them: {', '.join(teaching.outvoted)}."
        )
    if teaching.unread:
        yield f"No panelist visited these listed sites: {', '.join(teaching.unread)}."
    if campaign.visits.answers and not teaching.cross_validation:
        yield (
            f"The answers were not used: fewer than {MIN_PEOPLE} of those who name a party are "
            "panelists with visits."
        )


def _on_margins(campaign: Campaign, weights: pl.DataFrame) -> Iterator[str]:
    weights = weights.filter(pl.col("users") >= MIN_PEOPLE)
    reached = {
        (key(name), value): share
        for name, value, share in weights["attribute", "value", "weighted"].rows()
    }
    missed = [
        f'{margin.attribute} "{margin.value}"'
        for margin in campaign.margins
        if abs(reached.get((key(margin.attribute), margin.value), 0) - margin.share) > TOLERANCE
    ]
    if missed:
        yield (
            f"The weighted panel does not match the population in {', '.join(missed)}. A value may "
            "have too few panelists, or be spelt differently in the two files."
        )
