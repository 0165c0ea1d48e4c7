from hustings.inputs import files

T = "2024-10-01T12:00:00Z"


def test_convert_prints_canonical_visits_without_paths(convert):
    got = convert(
        "visits", f"id,user,time,url,region\n1,7,{T},https://a.org/secret?q=1,N\n2,7,soon,a.org,N\n"
    )
    assert got.rows == [{"id": "1", "user": "7", "time": T, "url": "a.org", "region": "N"}]
    assert got.status == 0 and "input.csv line 3: unreadable time" in got.err


def test_convert_stops_with_status_2_on_an_unusable_file(convert):
    got = convert("posts", [{"data": [{"tweet_count": 3}]}])
    assert (got.status, got.out) == (2, "") and "no usable record: it holds only counts" in got.err


def test_convert_passes_on_a_deletion_whose_post_it_has_already_printed(convert, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_LINES", 1)
    posts = [{"id": str(id), "author": "a", "created_at": T, "text": "x"} for id in range(5)]
    got = convert("posts", [*posts, *({"created_at": T, "deletes": id} for id in "40")])
    assert [row.get("deletes") or row["id"] for row in got.rows] == ["0", "1", "2", "3", "0"]


def test_check_shows_what_is_missing(hustings, campaign, write, tmp_path):
    write("region,end,sample_size,vale,orr\nN,2024-09-20,900,46,44\n", "polls.csv")
    campaign('polls = "polls.csv"', regions=True)
    tweet = {"id": "1", "author": {"id": "6", "username": "Ada_Vale"}, "created_at": T, "text": "x"}
    posts = write([tweet, "{"], "posts.jsonl")
    visits = write(f"user,time,url,region\n7,{T},a.org,S\n", "visits.csv")
    got = hustings("check", tmp_path, "--posts", posts, "--visits", visits)
    assert got.status == 0
    for finding in (
        "1 records (X API v2)",
        "2024-10-01 to 2024-10-01",
        "days without posts: 2024-10-02 to 2024-10-03",
        "roster accounts that never post: ben_orr\n",
        "regions without polls: S\n",
        "regions without panelists: N\n",
        "posts.jsonl line 2: not JSON",
    ):
        assert finding in got.out
