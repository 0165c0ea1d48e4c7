"""The default method, step by step in a small town."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from hustings.sources.posts import crowd
from hustings.store.codec import encode
from hustings_models.posts.terms import PROFILE_HASHTAGS, STATEMENTS, Counter, counter

SLANG = {"Red": "comrades rally tulips", "Blue": "strivers gala bluebells"}
FLOOD = "Only they will bring lower taxes and safe streets to every small business here"


def supporter(town, name, party, posts=2, **fields):
    """Says nothing that a candidate does."""
    words = SLANG[party].split()
    return [
        town.post(name, f"{' '.join(town.random.sample(words, 2))} today", **fields)
        for _ in range(posts)
    ]


def strangers(town):
    return supporter(town, "ann", "Red") + supporter(town, "bob", "Blue")


def labels(town):
    table = town.source.diagnostics(town.result).tables["labels"]
    return {(label, party): (users, right) for label, party, users, right in table.rows()}


@pytest.mark.parametrize("label", ["profile", "statement", "hashtag", "repost", "answer"])
def test_each_kind_of_seed_teaches_what_no_candidate_says(towns, tmp_path, label):
    seeds = [(f"{party}seed{n}", party) for party in SLANG for n in range(25)]
    (tmp_path / "answers.csv").write_text("\n".join(map(",".join, [("user", "party"), *seeds])))
    town = towns(answers=tmp_path / "answers.csv" if label == "answer" else None)
    posts = town.campaigning() + strangers(town)
    for name, party in seeds:
        declaration = {
            "profile": {"text": "hello", "author_description": f"I run, slowly. #Vote{party}"},
            "statement": {"text": f"I've just voted for {party}!"},
            "hashtag": {"text": f"#vote{party}"},
            "repost": {"text": "", "repost_of_author": f"{party}1"},
            "answer": {"text": "hello"},
        }[label]
        posts += [*supporter(town, name, party), town.post(name, **declaration)]

    town.seal(posts)
    town.seal([])

    assert labels(town)[label, "Red"][0] == 25
    assert town.confidences("ann")[0] > 0.8 < town.confidences("bob")[1]


@pytest.mark.parametrize("chatty", [True, False])
def test_a_roster_that_never_posts_is_no_fault(towns, chatty):
    town = towns()
    posts = [town.post(f"{party}{n}x", f"#Vote{party}") for party in SLANG for n in range(30)]
    more = [
        post
        for party in SLANG
        for n in range(30)
        for post in supporter(town, f"{party}{n}x", party)
    ]

    town.seal(posts + more * chatty)

    assert (town.result.model is not None) == chatty
    assert town.source.diagnostics(town.result).notes


def test_those_who_only_repost_the_roster_are_its_supporters(towns):
    town = towns()
    fans = [
        town.post(f"fan{n}", "", repost_of_author="Red0" if n < 160 else "Blue0")
        for n in range(200)
    ]
    town.seal(town.campaigning() + fans)

    found = town.estimate().shares

    assert found.users[-1] == 200 and found.share[-1, 0] > 0.75


def test_many_who_state_the_same_vote_are_no_flood(towns):
    town = towns()
    town.seal(
        town.campaigning()
        + [town.post(f"v{n}", "I voted for Red today and Blue knows") for n in range(30)]
    )

    assert dict(town.estimate().tables["removed"].rows())["coordination"] == 0


def test_a_roster_alone_cannot_read_them_and_the_notes_say_what_would_help(towns):
    town = towns()
    town.seal(town.campaigning() + strangers(town))

    assert town.confidences("ann").max() < town.source.min_confidence
    assert "`answers`" in town.source.diagnostics(town.result).notes[-1]


def test_an_answer_counts_from_its_day_and_a_later_one_replaces_it(towns, tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text("user;party;day\njo;red;2.5.2030\njo;did not vote;3.5.2030\n")
    town, held = towns(answers=file), []
    for _ in range(3):
        town.seal(town.campaigning() + supporter(town, "jo", "Red"))
        held.append(town.result.training.answers["party"].to_list())

    assert held == [[], [0], []]


def test_answers_may_begin_as_a_header_alone(towns, tmp_path):
    (tmp_path / "answers.csv").write_text("user,party\n")

    assert towns(answers=tmp_path / "answers.csv").known.survey.is_empty()


def test_a_borrowed_slogan_proves_less_reliable_than_a_profile(towns):
    town = towns()
    posts = town.campaigning()
    for party, rival in (("Red", "Blue"), ("Blue", "Red")):
        for n in range(60):
            posts += supporter(town, f"{party}bio{n}", party, author_description=f"#Vote{party}")
            posts += supporter(town, f"{party}tag{n}", party)
            posts.append(town.post(f"{party}tag{n}", f"#Vote{rival if n < 20 else party}"))
    town.seal(posts)
    town.seal([])

    assert labels(town)["hashtag", "Red"][1] == pytest.approx(2 / 3, abs=0.05)
    assert labels(town)["profile", "Red"][1] > 0.95


def test_a_further_slogan_is_found_in_the_seeds_profiles(towns):
    town = towns()
    posts = [*town.campaigning(), town.post("jo", "hello", author_description="#Tulips")]
    for n in range(20):
        posts += supporter(town, f"r{n}", "Red", author_description="#VoteRed #Tulips #Dogs")
        posts += supporter(town, f"b{n}", "Blue", author_description="#VoteBlue #Dogs")
    town.seal(posts)

    assert town.source.diagnostics(town.result).tables["slogans"].rows() == [("Red", "#tulips", 21)]
    assert town.confidences("jo")[0] > 0.85


@pytest.mark.parametrize(
    ("text", "party"),
    [
        ("I voted for Blue today", 1),
        ("Blue is hopeless. I’m voting RED", 0),
        ("we will be voting #VoteBlue", 1),
        ("Red gets my vote", 0),
        ("Ich habe Blue gewählt", 1),
        ("ik stem op Red", 0),
        ("count me in for Blue", 1),
        ("I would never vote Blue", None),
        ("I didn't vote for Blue", None),
        ("Why should I vote Blue", None),
        ("if I vote Red, what then", None),
        ("I voted Blue out", None),
        ("I voted Red in 2016", None),
        ("they voted Red", None),
        ("I voted Redford", None),
        ("No way I'm voting for Red", None),
        ("No voy a votar a Red", None),
        ("Ich wähle Red nicht", None),
        ("Ich werde Red bekämpfen", None),
    ],
)
def test_a_vote_statement_is_first_person_and_plain(towns, text, party):
    town = towns(vote_phrases=("Count me in for {party}",))
    own, repost = town.rows([town.post("jo", text), town.post("al", text, repost_of_author="jo")])[
        "terms"
    ]

    stated = [term - STATEMENTS for term in (*own, *repost) if term < PROFILE_HASHTAGS]

    assert stated == ([] if party is None else [party])


@pytest.mark.parametrize("method", ["best", "paper"])
@pytest.mark.parametrize(
    ("account", "id", "post"),
    [
        ("ada.bsky.social", "did:plc:Ab3", {"text": "", "repost_of_author": "did:plc:ab3"}),
        ("ada.bsky.social", "did:plc:ab3", {"text": "yes", "reply_to_author": "did:plc:ab3"}),
        ("ada_vale", "501", {"text": "", "repost_of_author": "501"}),
        ("ada@party.example", None, {"text": "I back @Ada@party.example."}),
    ],
)
def test_the_roster_is_matched_by_handle_id_or_address(towns, method, account, id, post):
    town = towns(method)
    posts = town.campaigning()
    town.roster[account], town.platform_ids[account] = "Blue", id
    town.seal([*posts, town.post("jo", **post), town.post("al", **post)])

    evidence = town.source.explain(town.result.model, town.of("jo").total)

    assert f"@{account}" in evidence["name"]


def test_small_talk_shows_no_side_and_is_counted_beside_the_shares(towns):
    town = towns()
    voters = [post for n in range(40) for post in town.talk(f"v{n}", "Red" if n < 30 else "Blue")]
    chat = [town.post(f"c{n}", town.random.choice(["good coffee", "the cat"])) for n in range(300)]
    town.seal(town.campaigning() + voters + chat)

    found = town.estimate()

    assert dict(found.tables["sides"].rows())["none"] == pytest.approx(300, abs=3)
    assert found.shares.share[-1] == pytest.approx([0.75, 0.25], abs=0.06)


def test_a_flood_is_one_voice_an_alert_and_among_the_removed(towns):
    town = towns()
    voters = [post for n in range(40) for post in town.talk(f"v{n}", "Red")]
    pasted = [town.post(f"bot{n}", f"{FLOOD} {n}") for n in range(100)]
    reposts = [town.post(f"fan{n}", FLOOD, repost_of_author="Blue0") for n in range(12)]
    colleagues = [
        town.post(name, "", repost_of_author=f"{party}0") for name, party in town.roster.items()
    ]
    town.seal(town.campaigning() + colleagues + voters + pasted + reposts)

    found = town.estimate()

    assert [(alert["kind"], alert["users"]) for alert in found.alerts] == [("coordination", 100)]
    assert dict(found.tables["removed"].rows())["coordination"] == 99
    assert found.shares.share[-1, 1] == pytest.approx(13 / 53, abs=0.08)
    town.seal([town.post("late", FLOOD, created_at=town.noon + timedelta(1))])
    assert not town.estimate().alerts


def test_profiles_hold_supporters_words_and_reposted_accounts_stand_apart(towns):
    town = towns()
    posts = town.campaigning()
    for party in SLANG:
        for n in range(20):
            posts += supporter(town, f"{party}fan{n}", party, 4, repost_of_author=f"{party}1")
            posts += supporter(town, f"{party}fan{n}", party, author_description=f"#Vote{party}")
    town.seal(posts)

    tables = town.source.diagnostics(town.result).tables

    terms = set(tables["profiles"].filter(party="Red")["term"])
    assert "tulips" in terms and not terms & {"today", "the", "@red1", "bluebells"}
    assert tables["reposted"].filter(party="Red")["account"][0] == "@red1"


@pytest.mark.parametrize(("fans", "is_listed"), [(9, False), (10, True)])
def test_a_word_is_listed_only_if_ten_ordinary_users_share_it(towns, fans, is_listed):
    town = towns(candidates=12)
    posts = [town.post(f"Red{n}", "pat") for n in range(12)]
    posts += [town.post(f"fan{n}", "pat", author_description="#VoteRed") for n in range(fans)]

    town.seal(town.campaigning() + posts)

    listed = town.source.diagnostics(town.result).tables["profiles"]["term"]
    assert ("pat" in listed) == is_listed
    assert ("pat" in town.source.top_features(town.result.model)["name"]) == is_listed


def test_a_word_is_spelt_once_ten_accounts_share_it_however_slowly_they_come(towns):
    town = towns()
    slowly = [supporter(town, f"r{n}", "Red", 6, author_description="#VoteRed") for n in range(12)]

    town.seal(town.campaigning(), *slowly)

    assert b"tulips" not in encode(town.result)
    assert b"tulips" in encode(town.rows([town.post("jo", "tulips")]))


def test_training_carries_on_from_yesterdays_weights(towns, monkeypatch):
    town = towns()
    town.seal(town.campaigning())
    yesterday = town.result.training.classifiers[1].weights
    monkeypatch.setattr("river.linear_model.LogisticRegression.learn_many", lambda *_: None)

    town.seal(town.campaigning())

    assert np.abs(yesterday).max() > 0.1
    assert town.result.training.classifiers[1].weights == pytest.approx(yesterday)


def test_the_crowd_is_bounded_keeps_answers_and_is_the_same_from_any_shards(
    towns, tmp_path, monkeypatch
):
    monkeypatch.setattr(crowd, "MAX_DAY_POSTS", 60)
    monkeypatch.setattr(crowd, "MAX_ENTRIES", 300)
    monkeypatch.setattr(crowd, "ENOUGH_POSTS", 5)
    (tmp_path / "answers.csv").write_text("user,party\nv7,Red\nv8,Red\n")
    town = towns(answers=tmp_path / "answers.csv")
    rows = town.rows([post for n in range(40) for post in town.talk(f"v{n}", "Red")])
    kept = []
    for shards in (1, 3):
        parts = (rows.filter(pl.col("user") % shards == n) for n in range(shards))
        sample, result = pl.concat(town.source.sample(p, None, town.known) for p in parts), None
        for _ in range(3):
            result = town.source.learn(result, sample, town.noon.date(), town.known)
        kept.append(result.training.crowd)

    whole, split = kept
    assert 200 < whole.matrix.nnz <= 300
    assert counter(whole.matrix, Counter.POSTS).max() == 6
    assert whole.has(town.pseudonyms(pl.Series(["v7", "v8"])).to_numpy()).all()
    assert (split.users == whole.users).all() and not (split.matrix - whole.matrix).nnz
