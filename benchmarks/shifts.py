"""False alarms and delay of the shift detector, beside ADWIN, Page-Hinkley and a z-score rule.

python benchmarks/shifts.py [CAMPAIGNS]
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from hustings_models.shifts.detector import Detector
from hustings_models.shifts.trial import Shift
from hustings_models.shifts.window import Window
from river.drift import ADWIN, PageHinkley
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits

from hustings_models.arrays import Floats
from hustings_models.counts import DAYS_KEPT
from hustings_models.shifts import detector

DAYS, USERS, REGIONS = 56, 20_000, 10
START = date(2026, 4, 6)
RATE = 0.05
POINTS = (1, 2, 3, 5, 8)
NEWS = (0.0, 0.01, 0.03)
"""Its scale in log odds, for a third of the campaigns each."""
PATIENCE = 14
"""A shift that is not caught in this many days counts as a delay of one more."""
SLICES = 8
"""ADWIN needs a longer stream than one value a day, so it gets the means of parts of the day."""


class Population:
    """Two parties' voters as daily scores, with all that may be mistaken for a change of mind.

    Activity is log-normal. A fifth join late and a fifth leave early, and the newcomers lean one
    way. One side is about more at weekends. Habits bias each person's scores for good, and topics
    for a few days. News moves everyone's log odds together, with heavy tails, and lingers.
    """

    def __init__(self, seed: int, users: int = USERS) -> None:
        rng = np.random.default_rng(seed)
        self.turning_day = int(rng.integers(21, DAYS - PATIENCE))
        self.news = NEWS[seed % len(NEWS)]
        self.regions = np.sort(rng.integers(REGIONS, size=users)).astype(np.int16)
        joins = rng.integers(DAYS, size=users) * (rng.random(users) < 0.2)
        leaves = np.where(rng.random(users) < 0.2, rng.integers(DAYS, size=users), DAYS)
        self.side = np.where(rng.random(users) < 0.5 + 0.05 * (joins > 0), 1, -1).astype(np.float32)
        self.loyalty = np.where(self.side < 0, rng.random(users) * np.mean(self.side < 0), 1)
        events = rng.lognormal(0, 1, users)
        self.sharpness = (0.8 * np.clip(events, 1, 20) ** 0.6).astype(np.float32)
        chances = 1 - np.exp(-events), 1 - np.exp(-events * (0.7 + 0.05 * self.side))
        habit, topic, news = 0.4 * rng.standard_normal(users, np.float32), np.float32(0), 0.0
        self.active = np.zeros((DAYS_KEPT - 1 + DAYS, users), bool)
        self.noise = np.zeros(self.active.shape, np.float32)
        for day, row in enumerate(range(DAYS_KEPT - 1, len(self.active))):
            weekend = day % 7 >= 5
            present = (joins <= day) & (day <= leaves)
            self.active[row] = present & (rng.random(users, np.float32) < chances[weekend])
            topic = 0.2 * topic + rng.standard_normal(users, np.float32)
            news = 0.4 * news + self.news * rng.standard_t(3)
            self.noise[row] = np.sqrt(2 * self.sharpness) * topic + habit + (news + 0.05 * weekend)

    def scores(self, points: float = 0) -> Floats:
        """Days by parties by people, if this many points go to the first party."""
        margins = self.noise + self.side * self.sharpness
        moved = self.loyalty < points / 100
        margins[DAYS_KEPT - 1 + self.turning_day :, moved] += 2 * self.sharpness[moved]
        first = self.active / (1 + np.exp(-margins))
        return np.stack([first, self.active - first], axis=1)

    def seals(
        self, scores: Floats, watch: Detector, days: range
    ) -> Iterator[tuple[Detector, list[Shift]]]:
        users = np.arange(len(self.regions), dtype=np.uint64)
        for day in days:
            rows = slice(day, day + DAYS_KEPT)
            tally = detector.tally(
                Window(users, self.regions, self.active[rows], scores[rows]), REGIONS
            )
            watch, shifts = watch.seal(tally, START + timedelta(day), RATE / DAYS)
            yield watch, shifts

    def means(self, scores: Floats) -> Floats:
        """What the peers watch: the first party's mean score, by day and part of the day."""
        days = slice(DAYS_KEPT - 1, None)
        sums, counts = (
            np.stack([part[days, at::SLICES].sum(1) for at in range(SLICES)], axis=1)
            for part in (scores[:, 0], self.active)
        )
        return np.asarray(sums / counts)


@dataclass(frozen=True)
class Run:
    turning_day: int
    false_alarm: bool
    means: dict[int, Floats]
    caught: dict[int, tuple[int, Shift]]
    """By size: the delay in days, where 1 is the seal of the shift's first day."""


def run(seed: int, sizes: tuple[int, ...]) -> Run:
    """A campaign in which nobody changes their mind, and its branch for each size of shift."""
    people = Population(seed)
    scores, turn = people.scores(), people.turning_day
    calm = list(people.seals(scores, Detector.blank(REGIONS, 2), range(DAYS)))
    means, caught = {0: people.means(scores)}, {}
    for points in sizes:
        scores = people.scores(points)
        means[points] = people.means(scores)
        seals = people.seals(scores, calm[turn - 1][0], range(turn, turn + PATIENCE))
        for delay, (_, shifts) in enumerate(seals, 1):
            if shifts and shifts[0].gainer == 0:
                caught[points] = delay, shifts[0]
                break
    return Run(turn, any(shifts for _, shifts in calm), means, caught)


def z_score(means: Floats, bar: float) -> list[int]:
    daily = means.mean(1)
    earlier = {day: daily[max(day - 14, 0) : day] for day in range(7, DAYS)}
    return [d for d, past in earlier.items() if abs(daily[d] - past.mean()) > bar * past.std()]


def page_hinkley(means: Floats, bar: float) -> list[int]:
    test = PageHinkley(min_instances=7, delta=0.005, threshold=bar / 100)
    return [
        d for d, x in enumerate(means.mean(1).tolist()) if test.update(x) or test.drift_detected
    ]


def adwin(means: Floats, bar: float) -> list[int]:
    # Its bound has a term that ignores the scale, which is therefore the setting that matters.
    test, stream = ADWIN(clock=SLICES), (means.ravel() * 1000 / bar).tolist()
    return [at // SLICES for at, x in enumerate(stream) if test.update(x) or test.drift_detected]


Peer = Callable[[Floats, float], list[int]]
PEERS: dict[str, Peer] = {"z-score": z_score, "Page-Hinkley": page_hinkley, "ADWIN": adwin}


def calibrate(peer: Peer, runs: list[Run]) -> tuple[float, int]:
    """The lowest bar at which the peer keeps to `RATE` on these very campaigns, and its alarms."""
    low, high, alarms = 0.5, 512.0, 0
    for _ in range(10):
        bar = np.sqrt(low * high)
        count = sum(bool(peer(run.means[0], bar)) for run in runs)
        low, high, alarms = (bar, high, alarms) if count > RATE * len(runs) else (low, bar, count)
    return high, alarms


def delay(alarms: list[int], turning_day: int) -> int:
    return min([day - turning_day + 1 for day in alarms if day >= turning_day] + [PATIENCE + 1])


def row(name: str, alarms: int, campaigns: int, delays: dict[int, list[int]]) -> str:
    low, high = binomtest(alarms, campaigns).proportion_ci()
    means = " | ".join(f"{np.mean(delays[points]):.1f}" for points in POINTS)
    soon = np.mean(np.array(delays[3]) <= 3)
    return f"| {name} | {alarms / campaigns:.1%} ({low:.1%} to {high:.1%}) | {soon:.0%} | {means} |"


def main(campaigns: int = 1000) -> None:
    shifted = min(campaigns, 200)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        sizes = [POINTS if seed < shifted else () for seed in range(campaigns)]
        runs = list(pool.map(run, range(campaigns), sizes))
    print(f"False alarms over {campaigns:,} campaigns; mean delay in days over {shifted}.\n")
    print(
        "| Detector | Campaigns with a false alarm (95% interval) | 3 points within 3 days | ",
        end="",
    )
    print(" | ".join(f"{points} pt" for points in POINTS), "|\n|" + "---|" * (3 + len(POINTS)))
    delays = {
        points: [
            r.caught[points][0] if points in r.caught else PATIENCE + 1 for r in runs[:shifted]
        ]
        for points in POINTS
    }
    print(row("Hustings", sum(r.false_alarm for r in runs), campaigns, delays))
    for name, peer in PEERS.items():
        bar, alarms = calibrate(peer, runs)
        delays = {
            points: [delay(peer(r.means[points], bar), r.turning_day) for r in runs[:shifted]]
            for points in POINTS
        }
        print(row(name, alarms, campaigns, delays))
    found = [r.caught[3][1] for r in runs if 3 in r.caught]
    print(
        f"\nThe 3-point shift is reported as {100 * np.mean([s.change for s in found]):.1f} points "
        f"on average, and the 90% interval holds it in "
        f"{np.mean([s.low <= 0.03 <= s.high for s in found]):.0%} of alerts."
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
