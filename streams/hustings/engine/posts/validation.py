"""How well a model reads people whose party is known, as tables and scores."""

import polars as pl

from hustings.campaign import Campaign
from hustings.engine.source import Review, Tables
from hustings_models.arrays import Floats, Ints
from hustings_models.posts.corpus import Corpus
from hustings_models.scoring import people

WARMING_UP = "Posts are warming up: the candidates of at least two parties must post first."
NOTES = (
    "Shares from posts are those of posting users, not of voters.",
    "Scores on the roster are for held-out candidates, who are easier to read than ordinary users.",
)


def precision(source: str, model: str, marks: people.Marks, parties: list[str]) -> pl.DataFrame:
    return pl.DataFrame({"source": source, "model": model, "party": parties, **vars(marks)})


def assess(source: str, model: str, confidences: Floats, truth: Ints, parties: list[str]) -> Review:
    predicted, calibration = people.highest(confidences), people.Calibration.of(confidences, truth)
    marks = people.Marks.of(predicted, truth, len(parties))
    tables = {
        "precision": precision(source, model, marks, parties),
        "calibration": pl.DataFrame(vars(calibration)).select(
            pl.lit(source).alias("source"), pl.all()
        ),
    }
    scores = {
        "macro_f1": marks.macro_f1,
        "accuracy": float((predicted == truth).mean()),
        "auc": people.auc(confidences, truth),
        "ece": calibration.error,
        "users": len(truth),
    }
    return Review(tables, scores)


def review(campaign: Campaign, corpus: Corpus, held_out: Floats, tables: Tables) -> Review:
    """The roster's cross-validation, with a method's own tables."""
    name = f"{campaign.method} on the roster"
    found = assess("posts", name, held_out, corpus.parties, campaign.party_ids)
    return Review(tables | found.tables, {"roster": found.scores}, NOTES)
