"""Shifts through whole backtests: how soon they show, false alarms, and errors beside the polls'.

python -m benchmarks.shifts [--runs N] [--first SEED] [CASE ...]
"""

import os
import subprocess
import sys
import tarfile
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from benchmarks import other_panel
from hustings.backtesting import backtest
from hustings.errors import InputError
from hustings.inputs import load_campaign
from hustings.results import Results
from hustings.results.effect import effect
from hustings.simulation import Scenario, simulate

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
RELEASED = "65255d1"
SHIFT, TURN, USERS = 0.03, 28, 8000
WRITTEN = "text", "lang", "reply_to_author", "repost_of_author"


def ours(folder: Path, seed: int, shift: float, source: str, users: int) -> None:
    """The polls come with the panel, so it is always made."""
    sources = tuple(dict.fromkeys([source, "visits"]))
    simulate(Scenario(seed=seed, users=users, shift=shift, sources=sources), folder)


def released(folder: Path, seed: int, shift: float, source: str, users: int) -> None:
    code = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, check=True, capture_output=True)
    with TemporaryDirectory() as old, tarfile.open(fileobj=BytesIO(code.stdout)) as files:
        files.extractall(old, filter="data")
        options = f"--seed={seed}", f"--shift={shift}", f"--users={users}"
        only = ["--only=visits"] * (source == "visits")
        command = [sys.executable, "-m", "hustings", "simulate", folder, *options, *only]
        paths = {"PYTHONPATH": f"{old}/streams{os.pathsep}{old}/models"}
        subprocess.run(command, env=os.environ | paths, check=True, capture_output=True)


def other(folder: Path, seed: int, shift: float, source: str, users: int, days: int = 1) -> None:
    other_panel.simulate(folder, seed, users, 42, shift, TURN - 14 * (days > 1), days)


SIMULATED: dict[str, tuple[Callable[..., None], float, str, int]] = {
    "visits": (ours, SHIFT, "visits", USERS),
    "posts": (ours, SHIFT, "posts", USERS),
    "released-visits": (released, SHIFT, "visits", USERS),
    "released-posts": (released, SHIFT, "posts", USERS),
    "other": (other, SHIFT, "visits", USERS),
    "drift": (partial(other, days=21), 2 * SHIFT, "visits", USERS),
    "calm-visits": (ours, 0, "visits", USERS // 2),
    "calm-posts": (ours, 0, "posts", USERS // 2),
    "calm-other": (other, 0, "visits", USERS // 2),
}


def simulated(case: str, seed: int) -> dict[str, Any]:
    """One campaign's figures. Moves are in points, half the gainer's less the loser's."""
    make, shift, source, users = SIMULATED[case]
    with TemporaryDirectory() as name:
        make(folder := Path(name), seed, shift, source, users)
        campaign = load_campaign(folder)
        results = backtest(campaign, **{source: list(folder.glob(f"{source}.*"))}).results
        truth = pl.read_csv(folder / "shares.csv", try_parse_dates=True)
    truth = truth.filter(source="visits") if "source" in truth.columns else truth
    loser, gainer = campaign.party_ids[:2]

    def line(table: pl.DataFrame) -> np.ndarray:
        nation = table.filter(region="national").sort("day")
        return 50 * (nation.filter(party=gainer)["share"] - nation.filter(party=loser)["share"])

    combined = results.estimates.filter(source="combined")
    polled = results.tables.get("poll_average", combined)
    real, ours, polls = (np.array(line(table)) for table in (truth, combined, polled))
    turn = int(np.flatnonzero(np.diff(real).round(3))[0]) + 1 if shift else len(real)
    days = {str(campaign.start + timedelta(day)): day for day in range(-7, len(real))}
    alerts = [a | {"day": days[a["day"]], "since": days[a["since"]]} for a in shift_alerts(results)]
    right = [a for a in alerts if a["day"] >= turn and (a["party"] == gainer or a["from"] == loser)]
    both = combined.join(truth, ["day", "region", "party"], suffix="_true")
    found = {
        "false alarm": len(alerts) > len(right[: 1 if case != "drift" else None]),
        "error": error(combined, truth),
        "polls' error": error(polled, truth),
        "covered": both.select(pl.col("share_true").is_between("low", "high").mean()).item(),
    }
    if not shift:
        try:
            [tested] = effect(results, campaign.start + timedelta(TURN))["sources"].values()
        except InputError:  # the panel added nothing yet
            return found
        places = "national", "regions"
        return found | {f"effect, {p}": any(m["significant"] for m in tested[p]) for p in places}
    week = slice(turn, turn + 7 if case != "drift" else None)
    misses = (abs(s - s[turn - 1] - real + real[turn - 1])[week].mean() for s in (ours, polls))
    found |= dict(zip(("error in the change", "polls' in the change"), misses, strict=True))
    shown = ours[turn + 4] - ours[turn - 1]
    found |= {"shown in 5 days": shown, "2 shown": shown >= 2, "alerted": bool(right)}
    found["alerted in 5 days"] = bool(right) and right[0]["day"] < turn + 5
    for alert in right[:1]:
        moved = ours[alert["day"]] - ours[alert["since"] - 1]
        found |= {"alert": 100 * alert["change"], "day": alert["day"] - turn + 1}
        found["alert less chart"] = abs(100 * alert["change"] - moved)
        found["alert covers"] = alert["low"] <= shift <= alert["high"]
    return found


def shift_alerts(results: Results) -> list[dict[str, Any]]:
    return [alert for alert in results.alerts if alert["kind"] == "shift"]


def error(estimates: pl.DataFrame, truth: pl.DataFrame) -> float:
    both = estimates.join(truth, ["day", "region", "party"], suffix="_true")
    return 100 * (both["share"] - both["share_true"]).abs().mean()


def row(case: str, truth: str, results: Results) -> str:
    found = [
        f"{a['day']}: {a['from']} to {a['party']}, {a['region']}, {100 * a['change']:+.1f} "
        f"({100 * a['low']:.1f} to {100 * a['high']:.1f}) since {a['since']}"
        for a in shift_alerts(results)
    ]
    return f"| {case} | {truth} | {'; '.join(found) or 'none'} |"


def panel() -> Iterator[str]:
    folder = DATA / "panel-sim"
    results = backtest(load_campaign(folder), visits=[folder / "visits.parquet"]).results
    truth = pl.read_csv(folder / "shares.csv", try_parse_dates=True)
    truth = truth.select("day", "region", party=pl.lit("trump"), share="trump")
    states = results.estimates.filter(pl.col("region") != "national", source="combined")
    last = error(states.filter(day=pl.col("day").max()), truth)
    yield row(f"panel-sim (last day's error {last:.2f})", "+3 to trump from 2016-10-25", results)


def real() -> Iterator[str]:
    """As they are, and with some of each of two parties given the other's posts from a day on."""
    for name, part, left in ("us-2020-posts", 0.1, 7), ("de-2021", 0.2, 21), ("nl-2018", 0.2, 21):
        campaign, [file] = load_campaign(DATA / name), (DATA / name).glob("posts.*")
        done = backtest(campaign, posts=[file], confidences=True)
        yield row(name, "no shift", done.results)
        as_lines = partial(pl.read_ndjson, infer_schema_length=None)
        posts = (pl.read_parquet if file.suffix == ".parquet" else as_lines)(file)
        sides = done.confidences["posts"].filter(pl.col("predicted") != "none")
        if name != "us-2020-posts":  # the others there are candidates
            sides = sides.join(pl.read_csv(DATA / name / "truth.csv"), "user", "semi")
        pair = sides.group_by("predicted").len().sort("len", "predicted")["predicted"].tail(2)
        day = campaign.end - timedelta(left)
        for loser, gainer in pair, pair.reverse():
            changed = defect(posts, sides, loser, gainer, part, day)
            # Polls that know nothing of the change would refute it.
            results = backtest(replace(campaign, polls=None), posts=[changed]).results
            yield row(f"{name}, altered", f"{part:.0%} of {loser} to {gainer} from {day}", results)


def defect(
    posts: pl.DataFrame, sides: pl.DataFrame, loser: str, gainer: str, part: float, day: date
) -> pl.DataFrame:
    """The sides are model-labelled."""
    rng = np.random.default_rng(0)
    leaving, staying = (sides.filter(predicted=party)["user"].sort() for party in (loser, gainer))
    leaving = leaving.sample(fraction=part, seed=0)
    later = posts["created_at"] >= str(day)
    theirs, models = (later & posts["author"].is_in(who.implode()) for who in (leaving, staying))
    copies = posts.filter(models)[rng.integers(int(models.sum()), size=int(theirs.sum()))]
    rewritten = posts.filter(theirs).with_columns(copies[c] for c in WRITTEN if c in posts)
    return pl.concat([posts.filter(~theirs), rewritten])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*SIMULATED, "panel", "real"])
    parser.add_argument("--runs", type=int, default=5, help="of each simulated case")
    parser.add_argument("--first", type=int, default=1000, help="seed")
    asked = parser.parse_args()
    for case in asked.cases:
        if case in SIMULATED:
            seeds = range(asked.first, asked.first + asked.runs)
            runs = pl.DataFrame([simulated(case, seed) for seed in seeds], infer_schema_length=None)
            means = (f"{name} {mean:.2f}" for name, mean in runs.mean().row(0, named=True).items())
            print(f"{case}, mean of {asked.runs}: {', '.join(means)}", flush=True)
        elif not DATA.is_dir():
            print(f"{case}: skipped, as the data sets are not in ../shared/data")
        else:
            for line in {"panel": panel, "real": real}[case]():
                print(line, flush=True)


if __name__ == "__main__":
    main()
