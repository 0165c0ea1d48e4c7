"""When a revision is made, and what becomes of the alerts."""

from datetime import date
from types import SimpleNamespace

from hustings.engine.shifts.alert import alert
from hustings.live.revision.alerts import reconcile
from hustings.live.revision.schedule import Schedule

CAMPAIGN, LAST = SimpleNamespace(name="test"), date(2030, 1, 9)


def shift(day, party="A"):
    told = {"party": party, "from": "Z", "text": "Gained."}
    return alert(CAMPAIGN, "shift", "visits", date(2030, 1, day), **told)


def revised(log, raised, number):
    sent, owed = reconcile(CAMPAIGN, log, len(log), raised, LAST, number)
    return sent + owed, [(a["kind"], a.get("status"), a.get("settles", a["id"])) for a in owed]


def test_an_alert_is_sent_once_withdrawn_once_and_can_come_back():
    holds, fails, new = shift(1), shift(2), shift(3)
    volume = alert(CAMPAIGN, "volume", "visits", LAST, hour="08", status="stopped")
    log, owed = revised([holds, fails, volume], [holds | {"change": 0.1}, new], 1)
    assert owed == [("shift", None, new["id"]), ("revision", "withdrawn", fails["id"])]
    assert volume in log and fails not in log and holds | {"change": 0.1} in log
    log, owed = revised(log, [holds, new], 2)
    assert owed == []
    log, owed = revised(log, [holds, fails, new], 3)
    assert owed == [("revision", "raised", fails["id"])]
    log, owed = revised(log, [holds, shift(3, "B")], 4)
    assert sorted(owed) == sorted(
        [
            *(("revision", "withdrawn", a["id"]) for a in (fails, new)),
            ("revision", "raised", new["id"]),
        ]
    )
    assert len({a["id"] for a in log}) == len(log)


def test_a_shift_in_a_source_s_log_that_still_holds_is_not_said_to_be_false():
    """Release 0.1.0 logged shifts there."""
    same, moved, false = shift(1, "A"), shift(2, "B"), shift(3, "C")
    now = [same, shift(4, "B")]
    _, owed = reconcile(CAMPAIGN, [same, moved, false], 3, [], LAST, 1, now)
    assert [(a["settles"], a.get("replaced_by"), a["text"].split()[0]) for a in owed] == [
        (moved["id"], now[1]["id"], "Replaced"),
        (false["id"], None, "No"),
    ]


def test_a_steady_trickle_is_revised_for_a_tenth_of_the_time():
    schedule, now, busy = Schedule(), 0, 0
    while (now := now + 1) < 10_000:
        if schedule.is_due([now], False, now):
            schedule.revised(now, now := now + 20)
            busy += 20
            assert not schedule.is_due([], False, now), "the workers resume a moment after a swap"
    assert 0.08 < busy / now < 0.11


def test_one_late_file_is_revised_as_soon_as_it_has_come_and_the_backlog_is_read():
    schedule = Schedule()
    assert [schedule.is_due(["late"], False, now) for now in (0, 1, 2)] == [False, False, True]
    assert [schedule.is_due(["late"], True, now) for now in (3, 299, 300)] == [False, False, True]
