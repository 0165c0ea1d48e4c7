"""What the default method has to say about a training: tables, scores, and what would help most."""

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.source import Diagnostics, Tables
from hustings.sources.accuracy import assess
from hustings.sources.posts import profiles, validation
from hustings.sources.posts.terms import handle_terms
from hustings.sources.posts.training import MIN_POSTS, Labelled
from hustings_models.disclosure import publishable
from hustings_models.election import MIN_PEOPLE
from hustings_models.posts.classifier import Classifier
from hustings_models.posts.seeds import Label
from hustings_models.posts.self_training import Trained
from hustings_models.posts.terms import Kind

TOO_FEW = (
    "Posts give no estimate yet: the labelled accounts of at least two parties "
    f"must have {MIN_POSTS} posts each."
)
ENOUGH_SEEDS = 50
"""With fewer ordinary accounts of each party, on average, the notes ask for more."""


def of(
    campaign: Campaign,
    roster: pl.DataFrame,
    labelled: Labelled,
    trained: Trained | None,
    names: pl.DataFrame,
) -> Diagnostics:
    advice, parties = _advice(campaign, labelled), campaign.party_ids
    if trained is None:
        return Diagnostics(notes=(TOO_FEW, *advice[-1:]))
    weights = {"feature": Classifier.names(parties), "weight": trained.classifiers[1].weights}
    reposted = profiles.reposted(trained, handle_terms(roster, Kind.REPOST))
    found = _tables(campaign, labelled, trained, names) | {
        "reposted": reposted.with_columns(party=pl.Series(parties).gather(reposted["party"])),
        "weights": pl.DataFrame({"party": "all", **weights}),
    }
    held_out = trained.candidates(labelled.corpus)
    review = validation.diagnostics(campaign, labelled.corpus, held_out, found)
    seeds, scores = trained.examples.seeds, review.scores
    if (ordinary := ~seeds.of(Label.ROSTER)).sum() >= MIN_PEOPLE:
        agreed = assess("posts", "", trained.held_out[ordinary], seeds.parties[ordinary], parties)
        scores = scores | {"seeds": agreed.scores}
    return Diagnostics(review.tables, scores, (*review.notes, *advice))


def _tables(
    campaign: Campaign, labelled: Labelled, trained: Trained, names: pl.DataFrame
) -> Tables:
    parties, seeds = pl.Series("party", campaign.party_ids), labelled.seeds
    kinds = pl.Series("label", [label.name.lower() for label in Label])
    counts = np.zeros((len(Label), len(parties)), np.int64)
    np.add.at(counts, (seeds.labels, seeds.parties), 1)
    labels, owners = np.nonzero(counts)
    users, ordinary = counts[labels, owners], labels != Label.ROSTER
    shown = ~ordinary
    shown[ordinary] = publishable(users[ordinary], users[ordinary].sum())
    labels, owners = labels[shown], owners[shown]
    slogans = labelled.markers.only(Label.SLOGAN)
    carriers = profiles.ordinary_users(trained, len(labelled.corpus.parties))[
        trained.scorer.vocabulary.find(slogans.features)
    ]
    found = {"party": parties[slogans.parties], "feature": slogans.features, "users": carriers}
    return {
        "labels": pl.DataFrame([kinds[labels], parties[owners]]).with_columns(
            users=counts[labels, owners], reliability=trained.classifiers[1].reliability[labels]
        ),
        "slogans": pl.DataFrame(found)
        .join(names, "feature")
        .select("party", hashtag="name", users="users")
        .sort("party", -pl.col("users"), "hashtag"),
    }


def _advice(campaign: Campaign, labelled: Labelled) -> list[str]:
    seeds, count, notes = labelled.seeds, len(campaign.parties), []
    sizes = np.bincount(seeds.parties, minlength=count)
    if unknown := [
        party for party, size in zip(campaign.party_ids, sizes, strict=True) if not size
    ]:
        notes.append(
            f"No labelled account of {', '.join(unknown)} has posted, so supporters cannot be "
            "recognised, and their share from posts is too low."
        )
    if campaign.posts.answers and not seeds.of(Label.ANSWER).any():
        notes.append("Nobody in the posts' `answers` has posted. Name users as `author` does.")
    ordinary = int((~seeds.of(Label.ROSTER)).sum())
    if ordinary < ENOUGH_SEEDS * count:
        some = f"{ordinary:,}" if ordinary >= MIN_PEOPLE else f"fewer than {MIN_PEOPLE}"
        remedy = "a few dozen accounts of known party for each, in `answers` under [posts]"
        if not all(party.hashtags for party in campaign.parties):
            remedy = f"`hashtags` that each party's supporters use, and then {remedy}"
        notes.append(
            f"The posts' model knows the party of {some} ordinary accounts, and candidates sound "
            f"unlike their voters. What would help most: {remedy}."
        )
    return notes
