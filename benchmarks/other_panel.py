"""A second invented browsing panel, written without sight of the models or the first simulator.

Its mechanisms follow studies of web behaviour. Its numbers are guesses, fitted to no data.
"""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

START = date(2026, 4, 6)
PARTIES = ["Amber", "Birch", "Coral"]
REGIONS = [f"Region{r}" for r in range(10)]
SITES, MEMORY = 1500, 40


def browse(rng: np.random.Generator, home: np.ndarray, party: np.ndarray) -> pl.DataFrame:
    """Visits, given each person's region and their party on each day.

    Popularity is Zipfian. A fifth of sites are partisan news; others lean a little or are local.
    Age shapes taste regardless of party. People explore, or return to a remembered visit, so
    favourites reinforce themselves. Activity is log-normal, varies by day, and comes in sessions.
    Weekends are quieter, later and lighter on news. News days draw all sides to three outlets,
    and fads fade in days, some within one age group. On changing party, a person keeps 30% of
    their favourites for good, and replaces the rest at 35% a day.
    """
    (days, users), news = party.shape, rng.random(SITES) < 0.2
    lean = rng.normal(size=(3, 1, 1, SITES)) * np.where(news, 1.3, 0.3)
    taste = np.exp(lean + rng.normal(0, 0.6, (4, 1, SITES))) / (np.arange(SITES) + 4)
    local = np.where(rng.random(SITES) < 0.05, rng.integers(10, size=SITES), -1)
    taste = taste * np.where(local < 0, 1, np.where(local == np.arange(10)[:, None], 5, 0.1))
    ladder = (taste / taste.sum(-1, keepdims=True)).cumsum()  # Each group spans one unit.
    age, curiosity = rng.integers(4, size=users), rng.beta(2, 5, users)

    def explore(who: np.ndarray, day: int) -> np.ndarray:
        group = (party[day, who] * 4 + age[who]) * 10 + home[who]
        return np.searchsorted(ladder, group + rng.random(who.shape)) % SITES

    rate, clock = rng.lognormal(0, 1, users), rng.normal(15, 3, users)
    rate *= 2.25 / rate.mean()
    memory = explore(np.arange(users).repeat(MEMORY), 0).reshape(users, MEMORY)
    memory = np.take_along_axis(memory, (rng.zipf(1.4, memory.shape) - 1) % MEMORY, 1)
    loyal, stale = rng.random(memory.shape) < 0.3, np.zeros(memory.shape, bool)
    fads, story, frames = np.zeros((4, SITES)), 0.0, []
    for day in range(days):
        stale |= (party[day] != party[max(day - 1, 0)])[:, None] & ~loyal
        dropped = stale & (rng.random(stale.shape) < 0.35)
        memory[dropped], stale[dropped] = explore(dropped.nonzero()[0], day), False
        weekend, story, fads = day % 7 >= 5, story * 0.4, fads * 0.65
        if day == 0 or rng.random() < 0.12:
            story, outlets = rng.uniform(0.05, 0.25), rng.choice(news.nonzero()[0][:30], 3)
        if rng.random() < 0.4:
            fads[:, rng.integers(SITES)] += rng.uniform(0.01, 0.05) * (rng.random(4) < 0.7)
        busy = rate * rng.gamma(2, 0.5, users) * (0.85 if weekend else 1) * (1 + story)
        who = np.arange(users).repeat(rng.poisson(busy))
        n, slot = len(who), rng.integers(MEMORY, size=len(who))
        site = memory[who, rng.integers(MEMORY, size=n)]
        new = (rng.random(n) < curiosity[who]) | (news[site] & (rng.random(n) < 0.25 * weekend))
        site[new] = explore(who[new], day)
        learnt = ~loyal[who, slot] & (rng.random(n) < 0.5)
        memory[who[learnt], slot[learnt]] = site[learnt]
        for group, heat in enumerate(fads.cumsum(1)):
            drawn = (age[who] == group) & (rng.random(n) < heat[-1])
            site[drawn] = np.searchsorted(heat, rng.random(drawn.sum()) * heat[-1])
        site = np.where(rng.random(n) < story, rng.choice(outlets, n), site)
        pages = np.minimum(rng.zipf(2.4, n), 60)
        second = (rng.normal(clock[who] + weekend, 3) * 3600).repeat(pages)
        elapsed = rng.lognormal(3.3, 1.1, pages.sum()).cumsum()
        second += elapsed - elapsed[pages.cumsum() - pages].repeat(pages)
        time = np.datetime64(START, "us") + ((day * 86400 + second % 86400) * 1e6).astype("m8[us]")
        frames.append(pl.DataFrame([who.repeat(pages), time, site.repeat(pages)], list("uts")))
    return pl.concat(frames).select(
        user=pl.format("person{}", "u"),
        time=pl.col("t").dt.replace_time_zone("UTC"),
        url=pl.format("https://site{}.example/", "s"),
        region=pl.lit(pl.Series(REGIONS).gather(home)).gather(pl.col("u")),
    )


def simulate(
    folder: Path,
    seed: int,
    users: int = 8000,
    days: int = 42,
    shift: float = 0.03,
    shift_day: int = 28,
    shift_days: int = 1,
) -> None:
    """Write a campaign. Day 0 is its first, and the truth is the electorate's, not the panel's.

    The panel is a random sample. Opinion is still but for the shift, which takes the same fraction
    of the first party everywhere. Three biased pollsters poll weekly and publish 2-4 days later.
    """
    rng = np.random.default_rng(seed)
    size, base = rng.integers(500_000, 2_000_000, 10), rng.dirichlet([12, 10.5, 7.5], 10)
    weight, dates = size / size.sum(), [START + timedelta(d) for d in range(days)]
    gone = shift * ((np.arange(days) - shift_day + 1) / shift_days).clip(0, 1)
    truth = base + gone[:, None, None] * base[:, :1] / (weight @ base[:, 0]) * [-1, 1, 0]
    truth = np.concatenate([truth, (weight @ truth)[:, None]], 1)
    home = rng.choice(10, users, p=weight)
    party = (rng.random((users, 1)) > truth.cumsum(2)[:, home, :2]).sum(2)
    folder.mkdir(parents=True, exist_ok=True)
    browse(rng, home, party).sort("time", "user").write_parquet(folder / "visits.parquet")
    pl.DataFrame({"region": REGIONS, "population": size}).write_csv(folder / "regions.csv")
    areas, house = [*REGIONS, "national"], np.exp(rng.normal(0, 0.04, (3, 3)))
    rows = [f"{dates[d]},{areas[r]},{PARTIES[p]},{s:.6f}" for (d, r, p), s in np.ndenumerate(truth)]
    (folder / "shares.csv").write_text("\n".join(["day,region,party,share", *rows, ""]))
    polls = ["region,start,end,published,pollster,sample_size," + ",".join(PARTIES)]
    for end in range(-5, days, 7):
        for r, area in enumerate(areas):
            firm, n = rng.integers(3), 1500 if area == "national" else 600
            seen = truth[np.arange(end - 2, end + 1).clip(0), r].mean(0) * house[firm]
            when = [START + timedelta(end + d) for d in (-2, 0, int(rng.integers(2, 5)))]
            result = (rng.multinomial(n, seen / seen.sum()) * 100 / n).round(1)
            polls.append(",".join(map(str, [area, *when, f"Firm{firm}", n, *result])))
    (folder / "polls.csv").write_text("\n".join([*polls, ""]))
    (folder / "campaign.toml").write_text(
        f'name = "other-panel"\nstart = {START}\nend = {dates[-1]}\nregions = "regions.csv"\n'
        'polls = "polls.csv"\n' + "".join(f'\n[[parties]]\nid = "{p}"\n' for p in PARTIES)
    )
