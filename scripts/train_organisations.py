"""Train the weights that tell organisations from people, and score them on a held-out fifth.

python scripts/train_organisations.py PROFILES.csv.gz
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from hustings.campaign.posts import PostSettings
from hustings.engine.posts import organisations
from hustings.hashing import hash64

FEWEST_PROFILES = 3
"""No weight describes one account alone."""


def labelled(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path).rename({"tweets": "posts"})
    return table.select(
        pl.exclude("label").name.prefix("author_"),
        organisation=pl.col("label") == "organization",
        held_out=hash64(pl.col("handle")) % 5 == 0,
    ).with_columns(pl.col("author_description").fill_null(""))


def train(profiles: pl.DataFrame) -> pl.DataFrame:
    """Platforms give different fields, so each profile is also shown without some of its own."""
    lacking = [(), organisations.COUNTS[3:], (*organisations.COUNTS, "author_handle")]
    shown = pl.concat(
        profiles.with_columns(pl.when(False).then(pl.col(name)).alias(name) for name in names)
        for names in lacking
    ).with_row_index("profile")
    spread = (pl.col("profile") % profiles.height).n_unique().over("feature")
    clues = organisations.clues(shown).filter(spread >= FEWEST_PROFILES)
    features, columns = np.unique(clues["feature"].to_numpy(), return_inverse=True)
    places = clues["profile"].to_numpy().astype(np.int32), columns.astype(np.int32)
    model = LogisticRegression(fit_intercept=False, class_weight="balanced", max_iter=1000)
    model.fit(csr_array((clues["value"].to_numpy(), places)), shown["organisation"].to_numpy())
    weights = pl.DataFrame({"feature": features, "weight": model.coef_[0].round(2)})
    return weights.filter(pl.col("weight") != 0)


def main() -> None:
    profiles = labelled(Path(sys.argv[1]))
    target = Path(organisations.__file__).with_name(organisations.WEIGHTS)
    train(profiles.filter(held_out=False)).write_csv(target)
    held = profiles.filter(held_out=True)
    chances, truth = organisations.organisation(held).to_numpy(), held["organisation"].to_numpy()
    for threshold in (0.5, PostSettings().organisation_above):
        caught, spared = (chances[truth] > threshold).mean(), (chances[~truth] <= threshold).mean()
        print(
            f"Above {threshold}, of {held.height} profiles: {caught:.1%} of organisations caught, "
            f"{spared:.1%} of people spared, balanced accuracy {(caught + spared) / 2:.1%}"
        )


if __name__ == "__main__":
    main()
