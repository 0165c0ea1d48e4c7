import re
import tracemalloc

import numpy as np
from typer.testing import CliRunner

from hustings.cli import app
from hustings.errors import InputError
from hustings.simulation import Scenario, simulate
from hustings_models.shifts import power


def test_a_smaller_shift_or_a_quieter_panel_takes_more_people(tmp_path):
    scenario = Scenario(users=200, days=10, sources=("visits",), visits_per_day=2)
    files = simulate(scenario, tmp_path)

    def power(*options):
        return CliRunner().invoke(app, ["power", str(files.campaign), *map(str, options)])

    def people(*options):
        found = re.search(r"at (\S+) .*nationally, ([\d,]+); .* ([\d,]+)", power(*options).stdout)
        return [float(figure.replace(",", "")) for figure in found.groups()]

    _, usual, regional = people("--shift", 3, "--days", 5)
    assert 2000 < usual < 16_000 and regional > usual
    assert people("--shift", 8, "--days", 5)[1] < usual / 2
    activity, quiet, _ = people("--visits", *files.visits)
    assert 1.8 < activity < 2.2 and quiet > usual
    assert isinstance(power("--shift", 50).exception, InputError)


def test_thirty_parties_take_no_more_memory_than_the_largest_few(monkeypatch):
    monkeypatch.setattr(power, "SIMULATED_PARTIES", 3)
    monkeypatch.setattr(power, "GROUPS", 40)
    shares = np.array([0.3, 0.2, 0.1, *[0.4 / 27] * 27])
    tracemalloc.start()
    nation, _ = power.needed(power.Crowd(shares, 4.0, 0.9, 0.048, 1.0), 0.05, 5, 0.001, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1000 < nation < 20_000 and peak < 50e6
