"""The browsing paper's EM as one would write it with pandas and scikit-learn, for two parties.

python -m benchmarks.peers.pandas_em CAMPAIGN_DIR VISITS_FILE prints the daily shares as CSV.
"""

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

ROUNDS, SETTLED, TRAINING_DAYS = 10, 0.01, 7
SOCIAL = r"//(?:[^/]*\.)?(?:facebook\.com|t\.co|twitter\.com|reddit\.com)(?:/|$)"


@dataclass(frozen=True)
class Panel:
    party: str
    """The one whose share is estimated."""
    polls: pd.Series
    features: pd.DataFrame
    """`user, day, region, feature`: a row for each visit, and one for each social referral."""


def load(folder: Path, file: Path) -> Panel:
    campaign = tomllib.loads((folder / "campaign.toml").read_text())
    other, party = (party["id"] for party in campaign["parties"])
    polls = pd.read_csv(folder / campaign["polls"])
    shares = (polls[party] / (polls[party] + polls[other])).groupby(polls["region"]).mean()
    visits = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_csv(file)
    urls, distinct = pd.factorize(visits["url"])
    sites, names = pd.factorize(distinct.str.extract(r"//(?:www\.)?([^/:]+)", expand=False))
    day = pd.to_datetime(visits["time"], format="ISO8601", utc=True).dt.floor("D")
    features = visits[["user", "region"]].astype("category").assign(day=day, feature=sites[urls])
    if "referrer" in visits:
        referred = features[visits["referrer"].str.contains(SOCIAL, na=False)]
        features = pd.concat([features, referred.assign(feature=referred["feature"] + len(names))])
    regions = features["region"].cat.categories
    return Panel(party, shares.reindex(regions, fill_value=shares.mean()), features)


def vectors(panel: Panel, keys: list[str]) -> tuple[pd.DataFrame, csr_array]:
    groups = panel.features.groupby(keys, observed=True)
    rows = groups.ngroup().to_numpy(np.int32)
    counts = csr_array((np.ones(len(rows)), (rows, panel.features["feature"].to_numpy(np.int32))))
    return groups["region"].last().astype(str).reset_index(), normalize(counts.log1p())


def em(x: csr_array, regions: pd.Series, polls: pd.Series) -> tuple[LogisticRegression, pd.Series]:
    """Algorithm 1. Returns the classifier and each region's threshold."""
    labels = regions.map(polls).to_numpy() > (
        0.5 if polls.min() < 0.5 < polls.max() else polls.median()
    )
    for _ in range(ROUNDS):
        model = LogisticRegression(max_iter=200).fit(x, labels)
        margins = pd.Series(model.decision_function(x), regions.to_numpy())
        bars = margins.groupby(level=0).apply(lambda own: own.quantile(1 - polls[own.name]))
        before, labels = labels, margins.to_numpy() >= regions.map(bars).to_numpy()
        if np.mean(before != labels) <= SETTLED:
            break
    return model, bars


def people(panel: Panel) -> pd.DataFrame:
    """`user, margin`, from EM on each panelist's whole history."""
    who, x = vectors(panel, ["user"])
    model, bars = em(x, who["region"], panel.polls)
    return who.assign(margin=model.decision_function(x) - who["region"].map(bars))


def daily_shares(panel: Panel) -> pd.DataFrame:
    """`day, region, share`, from a weekday and a weekend model trained on the first week."""
    who, x = vectors(panel, ["day", "user"])
    early = who["day"] < who["day"].min() + pd.Timedelta(days=TRAINING_DAYS)
    who["share"] = np.nan
    for _, kind in who.groupby(who["day"].dt.dayofweek >= 5):
        training = kind[early[kind.index]]
        model, bars = em(x[training.index], training["region"], panel.polls)
        above = model.decision_function(x[kind.index]) >= kind["region"].map(bars).fillna(0)
        who.loc[kind.index, "share"] = above.astype(float)
    return who.groupby([who["day"].dt.date, "region"])["share"].mean().reset_index()


if __name__ == "__main__":
    daily_shares(load(Path(sys.argv[1]), Path(sys.argv[2]))).to_csv(sys.stdout, index=False)
