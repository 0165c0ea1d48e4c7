from typer.testing import CliRunner

from hustings.cli import app
from hustings.errors import InputError
from hustings.simulation import Scenario, simulate


def test_the_command_has_the_scenarios_defaults(tmp_path):
    ran = CliRunner().invoke(app, ["simulate", str(tmp_path / "command"), "--seed", "3"])
    assert ran.exit_code == 0
    simulate(Scenario(seed=3), tmp_path / "function")
    for file in (tmp_path / "function").iterdir():
        assert (tmp_path / "command" / file.name).read_bytes() == file.read_bytes()


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "polls.csv").write_text("mine")
    ran = CliRunner().invoke(app, ["simulate", str(tmp_path)])
    assert isinstance(ran.exception, InputError)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
