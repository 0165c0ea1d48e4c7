"""Daily shares from TF-IDF and a linear SVM, refitted each day on the seeds' posts so far.

Usage: daily_svm CAMPAIGN_FOLDER POSTS. Posts are tokenised once; only the weights are refitted.
The seeds are Hustings': the roster, and then users by a hashtag in their profile, a vote statement
(in English only), a repost of the roster or a hashtag in a post.
"""

import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def declared(posts: pd.DataFrame, parties: list[dict], roster: pd.Series) -> np.ndarray:
    """Posts by kinds of label by parties."""
    text = posts["text"].str.lower()
    profile = posts.get("author_description", pd.Series("", posts.index)).fillna("").str.lower()
    listed, reposted = (posts[column].map(roster) for column in ("author", "repost_of_author"))

    def marks(party: dict) -> list[pd.Series]:
        tags = party.get("hashtags", [])
        surnames = [leader.split()[-1] for leader in party.get("leaders", [])]
        names = [party["id"], *tags, *party.get("leaders", []), *surnames]
        tag, name = ("|".join(map(re.escape, each)).lower() or "$^" for each in (tags, names))
        return [
            listed == party["id"],
            profile.str.contains(rf"#(?:{tag})\b"),
            text.str.contains(rf"\b(?:i|we)\b[\w'’ ]{{,16}} vot\w+ (?:for )?[#@]?(?:{name})\b"),
            reposted == party["id"],
            text.str.contains(rf"#(?:{tag})\b"),
        ]

    return np.array([marks(party) for party in parties], float).T


def daily_shares(folder: Path, file: Path) -> pd.DataFrame:
    campaign = tomllib.loads((folder / "campaign.toml").read_text(encoding="utf-8"))
    roster = pd.read_csv(folder / campaign["roster"], index_col="account")["party"]
    posts = pd.read_parquet(file) if file.suffix == ".parquet" else pd.read_json(file, lines=True)
    posts = posts.drop_duplicates("id").reset_index()
    posts["repost_of_author"] = posts.get("repost_of_author", "")
    times = pd.to_datetime(posts["created_at"], utc=True)
    day = times.dt.tz_convert(campaign.get("timezone", "UTC")).dt.date
    author, authors = pd.factorize(posts["author"])
    parties = np.array([party["id"] for party in campaign["parties"]])
    marks = declared(posts, campaign["parties"], roster)
    text = posts["text"] + " " + posts["repost_of_author"].fillna("")
    terms = CountVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(text)
    counts = csr_array((len(authors), terms.shape[1]))
    uses = np.zeros((len(authors), *marks.shape[1:]))
    shares = {}
    for today, rows in sorted(day.groupby(day).indices.items()):
        by_author = csr_array(
            (np.ones(len(rows)), (author[rows], rows)), (len(authors), len(posts))
        )
        counts += by_author @ terms
        np.add.at(uses, author[rows], marks[rows])
        clear = 2 * uses.max(axis=2) > uses.sum(axis=2)
        party = parties[uses[np.arange(len(uses)), clear.argmax(axis=1)].argmax(axis=1)]
        seen = np.diff(counts.indptr) > 0
        seeds, voters = seen & clear.any(axis=1), seen & ~clear[:, 0]
        if today < campaign["start"] or len(set(party[seeds])) < 2 or not voters.any():
            continue
        counts.indices, counts.indptr = counts.indices.astype("i4"), counts.indptr.astype("i4")
        model = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(random_state=0))
        model.fit(counts[seeds], party[seeds])
        shares[today] = pd.Series(model.predict(counts[voters])).value_counts(normalize=True)
    return pd.DataFrame(shares).T.fillna(0)


if __name__ == "__main__":
    daily_shares(Path(sys.argv[1]), Path(sys.argv[2])).to_csv(sys.stdout, index_label="day")
