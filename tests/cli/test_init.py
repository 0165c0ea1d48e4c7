import re
import subprocess

import pytest
from typer.testing import CliRunner

from hustings.cli import app
from hustings.errors import InputError
from hustings.inputs import load_campaign, read_answers, read_polls, read_roster


def init(folder, *options):
    return CliRunner().invoke(app, ["init", str(folder), *options])


@pytest.mark.parametrize(
    ("paths", "written"),
    [
        ([], ".env .gitignore polls.csv regions.csv roster.csv"),
        (["polls"], "polls.csv"),
        (["posts"], ".env .gitignore roster.csv"),
        (["panel"], ".env .gitignore answers.csv polls.csv"),
        (["polls", "posts"], ".env .gitignore polls.csv roster.csv"),
    ],
)
def test_each_path_gets_its_own_files_whose_examples_make_a_campaign(tmp_path, paths, written):
    folder = tmp_path / "My vote (2027)"
    init(folder, *(f"--for={path}" for path in paths))
    assert {file.name for file in folder.iterdir()} == {"campaign.toml", *written.split()}
    text = (folder / "campaign.toml").read_text()
    for row, table in re.findall(r'^#   (.+)\n\w+ = "(.+)"', text, re.MULTILINE):
        (folder / table).write_text((folder / table).read_text() + row)
    assert load_campaign(folder).name == "My-vote-2027"

    (folder / "previous.csv").write_text("region,First,Second\nnorth,47.5,39.1")
    if "regions.csv" not in written:
        (folder / "regions.csv").write_text("region\nnorth")
    uncommented = re.sub(r"^# (\w+ = |\[)", r"\1", text, flags=re.MULTILINE)
    uncommented = uncommented.replace("winner_takes_all", "# winner_takes_all")  # or [seats]
    (folder / "campaign.toml").write_text(uncommented)
    campaign = load_campaign(folder)
    assert campaign.region_ids == ["north"]
    assert bool(campaign.seats) == bool(campaign.previous_results) == ("polls.csv" in written)
    assert "roster.csv" not in written or read_roster(campaign).height == 1
    assert "polls.csv" not in written or read_polls(campaign.polls, campaign).records.height == 1
    assert "answers.csv" not in written or len(read_answers(campaign.visits.answers, campaign)) == 1


def test_an_unknown_path_is_refused(tmp_path):
    assert "choose from polls, posts, panel" in str(init(tmp_path, "--for", "tweets").exception)


def test_the_secret_is_private_new_ignored_and_loads_as_told(tmp_path):
    (tmp_path / ".gitignore").write_text("out")
    keys = set()
    for folder in (tmp_path, tmp_path / "with a space"):
        told = init(folder).stderr
        shell = ["sh", "-c", told.splitlines()[-1] + "; printenv HUSTINGS_KEY"]
        key = subprocess.check_output(shell, text=True).strip()
        assert len(key) == 64
        assert key not in told
        assert (folder / ".env").stat().st_mode & 0o777 == 0o600
        keys.add(key)
    assert len(keys) == 2
    assert (tmp_path / ".gitignore").read_text() == "out\n.env\n"


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / ".env").write_text("mine")
    assert isinstance(init(tmp_path).exception, InputError)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
