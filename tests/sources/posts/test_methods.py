import numpy as np
import polars as pl
import pytest

from hustings.store.codec import decode, encode


def voters(town, red=30, blue=10):
    parties = ["Red"] * red + ["Blue"] * blue
    return [post for n, party in enumerate(parties) for post in town.talk(f"voter{n}", party, 6)]


def test_voters_are_read_and_each_counts_once_however_much_they_post(town):
    town.seal(town.campaigning() + voters(town) + town.talk("loud", "Blue", 200))

    shares = town.estimate().shares

    assert town.confidences("voter0").argmax() == 0
    assert town.confidences("loud").argmax() == 1
    assert 30 < shares.users[-1] <= 41, "the paper leaves out those below its threshold"
    assert shares.share[-1] == pytest.approx([30 / 41, 11 / 41], abs=0.06)
    assert town.source.diagnostics(town.result).scores["roster"]["macro_f1"] > 0.9


def test_rows_are_the_same_however_little_text_is_cut_at_once(town, monkeypatch):
    posts = [*town.campaigning()[::9], town.post("jo", ""), *town.talk("jo", "Red")]
    whole = town.rows(posts)
    monkeypatch.setattr("hustings.sources.posts.method.TEXT_BYTES", 100)
    assert town.rows(posts).drop("names").equals(whole.drop("names"))


def test_there_is_no_model_until_two_parties_have_posted(town):
    town.seal([])
    town.seal(town.talk("Red0", "Red", 20) + voters(town, blue=0)[:9])
    assert town.result.model is None
    assert "at least two parties" in town.source.diagnostics(town.result).notes[0]

    town.seal(town.campaigning())
    town.seal([])
    assert town.result.model is not None


def test_one_account_for_each_party_is_enough(towns):
    town = towns(candidates=1)
    town.seal(town.campaigning() + town.campaigning() + voters(town))
    assert town.confidences("voter0")[0] > 0.8


def test_results_hang_on_neither_the_key_nor_the_order_nor_the_shards(town, towns):
    other = towns(town.campaign.method, key=1)
    posts = town.campaigning() + voters(town)
    town.seal(posts)
    other.seal(posts[::-1])
    users = town.history.total.users
    parts = [town.tally(town.history.only(users[users % 3 == shard])) for shard in range(4)]

    for name, whole in other.tally().items():
        assert sum(part[name] for part in parts) == pytest.approx(whole, abs=1e-5), name


def test_a_stored_lesson_learns_and_scores_as_before(town):
    town.seal(town.campaigning() + voters(town))
    before, result = town.confidences("voter3"), town.result
    training, model, _ = town.source.types

    town.result = type(result)(
        decode(encode(result.training), training), decode(encode(result.model), model), 1
    )

    assert town.confidences("voter3") == pytest.approx(before)
    town.seal(town.campaigning() + voters(town))
    assert town.result.version == 2


def test_only_public_words_are_kept_and_no_private_handle_is_shown(town):
    private = town.post("jo_secret", "my xylophone @pal", author_description="a zither player")
    answers = [town.post(f"Red{n}", "@pat_private fair wages") for n in range(8)]
    town.seal([*town.campaigning(), *voters(town), private, *answers])

    stored = encode(town.rows([private])) + encode(town.result.training) + encode(town.result.model)
    shown = town.source.diagnostics(town.result).tables["profiles"]["term"].to_list()

    assert not any(word in stored for word in (b"jo_secret", b"xylophone", b"@pal", b"zither"))
    assert "#votered" in shown and "@pat_private" not in shown


def test_a_private_word_does_not_ride_along_in_a_buffer_of_public_ones(town):
    """Polars keeps strings of over twelve bytes in buffers that a filter does not copy."""
    public = [town.post("Red0", f"#a_public_long_hashtag{n}") for n in range(20)]

    stored = encode(town.rows([*public, town.post("jo", "#a_private_long_hashtag")]))

    assert b"a_public_long_hashtag" in stored and b"a_private_long_hashtag" not in stored


def test_forgetting_leaves_no_pseudonym_behind(town):
    reply = town.post("Red0", "thank you", reply_to_author="jo")
    town.seal([*town.campaigning(), reply, *town.talk("jo", "Red")])
    gone = town.pseudonyms(pl.Series(["jo", "Blue0"])).to_numpy()
    assert gone[1].tobytes() in encode(town.result)

    stored = encode(town.source.forget(town.result, gone))

    assert not any(user.tobytes() in stored for user in gone)


def test_a_candidate_is_no_voter_whether_matched_by_handle_or_listed_later(town):
    by_id = [
        post | {"author": f"id{post['author']}", "author_handle": post["author"]}
        for post in town.campaigning()
    ]
    town.seal(by_id + voters(town))
    town.roster["voter0"] = "Red"
    town.seal([])

    scored = town.source.scores(town.result.model, town.history)[0]

    assert dict(town.estimate().tables["removed"].rows())["candidate"] == 17
    assert len(scored.users) == 39
    assert scored.confidences.sum(axis=1) == pytest.approx(1)


def test_nothing_posted_after_the_polls_open_is_a_feature(town, towns):
    town = towns(town.campaign.method, polls_open=town.noon.replace(hour=13, tzinfo=None))
    late = town.talk("jo", "Blue", 50, created_at=town.noon.replace(hour=13))
    town.seal(town.campaigning() + town.talk("jo", "Red", 5) + late)
    assert town.confidences("jo").argmax() == 0


def test_a_move_shows_in_the_flows_with_the_terms_that_rose(town):
    first, second = town.campaigning() + voters(town), voters(town, red=5, blue=35)
    leavers = [post for n in range(30) for post in town.talk(f"leaver{n}", "Red", 2)]
    town.seal(first + leavers)
    for _ in range(6):
        town.seal([])
    town.seal(second)

    tables = town.estimate().tables

    flows = {(origin, end): users for origin, end, users in tables["flows"].rows()}
    assert 15 < flows["Red", "Blue"] <= 25
    assert ("Red", "Red") not in flows, "fewer than ten stayed"
    assert "#voteblue" in tables["rising"]["term"]
    assert tables["changes"].filter(group="all")["users"].item() >= 38


def test_an_explanation_names_the_terms_behind_a_preference(town):
    town.seal([*town.campaigning(), town.post("jo", "#VoteBlue", repost_of_author="Blue1")])

    evidence = town.source.explain(town.result.model, town.of("jo").total)

    found = evidence.select("kind", "name", "count", "party").rows()
    assert ("hashtag", "#voteblue", 1, "Blue") in found
    assert ("repost", "@blue1", 1) in [row[:3] for row in found]
    assert np.argmax(town.confidences("jo")) == 1


def test_the_archive_is_bounded(towns):
    town = towns(candidates=2)
    for _ in range(2):
        town.seal(town.campaigning() + town.talk("Red0", "Red", 450))
    assert town.result.training.archive.posts.height == 400 + 3 * 24


def test_activity_is_a_rate_over_the_days_that_there_have_been(towns):
    town = towns()
    keen = [post for n in range(10) for post in town.talk(f"keen{n}", "Red", 10)]
    town.seal(town.campaigning() + voters(town) + keen)
    first = dict(town.estimate().tables["groups"]["group", "users"].rows())
    for _ in range(3):
        town.seal([])
    fourth = dict(town.estimate().tables["groups"]["group", "users"].rows())

    assert first == {"candidates": 16, "active": 10, "all": first["all"]}
    assert fourth == {"candidates": 16, "silent": fourth["all"] - 10, "all": fourth["all"]}
    assert min(first["all"], fourth["all"]) >= 45, "of 50, a few show no side"


def test_the_paper_trains_when_a_candidate_posts(towns):
    town = towns("paper")
    town.seal(town.campaigning())
    versions = []
    for author in ("Red0", "jo", "Red0"):
        town.seal(town.talk(author, "Red", 1))
        versions.append(town.result.version)
    assert versions == [2, 2, 3]


def test_the_default_trains_on_growth_after_a_wait_and_to_forget(towns):
    town = towns("best", retrain_days=3)

    def version_after(posts):
        town.seal(posts)
        return town.result.version

    assert [version_after(town.campaigning()) for _ in range(2)] == [1, 2]
    assert [version_after(town.talk("jo", "Red", 1)) for _ in range(4)] == [2, 2, 3, 3]
    for user, version in ("stranger", 3), ("jo", 4):
        town.result = town.source.forget(
            town.result, town.source.pseudonyms(pl.Series([user])).to_numpy()
        )
        assert version_after([]) == version


def test_remembered_scores_equal_fresh_ones(town, towns):
    town.seal(town.campaigning() + voters(town))
    for red in (20, 10, 30):
        town.tally()
        town.seal(voters(town, red) + town.campaigning() * (red == 10))
        fresh, asked = towns(town.campaign.method).source, (town.result.model, town.history)

        np.testing.assert_equal(town.tally(), fresh.tally(*asked, fresh.scores(*asked)))
        for kept, new in zip(town.source.scores(*asked), fresh.scores(*asked), strict=True):
            np.testing.assert_equal(vars(kept), vars(new))
