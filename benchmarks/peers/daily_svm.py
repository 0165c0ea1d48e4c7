"""Daily shares from TF-IDF and a linear SVM, refitted each day on the roster's posts so far.

Usage: daily_svm CAMPAIGN_FOLDER POSTS. Posts are tokenised once; only the weights are refitted.
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def daily_shares(folder: Path, file: Path) -> pd.DataFrame:
    campaign = tomllib.loads((folder / "campaign.toml").read_text(encoding="utf-8"))
    roster = pd.read_csv(folder / campaign["roster"], index_col="account")["party"]
    posts = pd.read_json(file, lines=True).drop_duplicates("id")
    day = posts["created_at"].dt.tz_convert(campaign.get("timezone", "UTC")).dt.date
    author, authors = pd.factorize(posts["author"])
    party = roster.reindex(authors)
    text = posts["text"] + " " + posts["repost_of_author"].fillna("")
    terms = CountVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(text)
    counts = csr_array((len(authors), terms.shape[1]))
    shares = {}
    for today, rows in sorted(day.groupby(day).indices.items()):
        by_author = csr_array(
            (np.ones(len(rows)), (author[rows], rows)), (len(authors), len(posts))
        )
        counts += by_author @ terms
        seen = np.diff(counts.indptr) > 0
        candidates, voters = seen & party.notna().to_numpy(), seen & party.isna().to_numpy()
        if today < campaign["start"] or party[candidates].nunique() < 2 or not voters.any():
            continue
        counts.indices, counts.indptr = counts.indices.astype("i4"), counts.indptr.astype("i4")
        model = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0))
        model.fit(counts[candidates], party[candidates])
        shares[today] = pd.Series(model.predict(counts[voters])).value_counts(normalize=True)
    return pd.DataFrame(shares).T.fillna(0)


if __name__ == "__main__":
    daily_shares(Path(sys.argv[1]), Path(sys.argv[2])).to_csv(sys.stdout, index_label="day")
