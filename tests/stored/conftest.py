import tarfile
from pathlib import Path

import pytest

from tests.stored.record import KEY


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def unpack(name):
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as packed:
            packed.extractall(tmp_path, filter="data")
        monkeypatch.setenv("HUSTINGS_KEY", KEY)
        return tmp_path

    return unpack
