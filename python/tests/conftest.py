import json
import subprocess
from pathlib import Path

import pytest

BINARY = Path(__file__).parents[2] / "target/release/tutelage"


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("TUTELAGE_POLICY_KEY", raising=False)


@pytest.fixture
def cli():
    def run(arguments, *more, status=0):
        done = subprocess.run([BINARY, *arguments.split(), *more, "--json"], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def served():
    servers = []

    def start(arguments):
        servers.append(
            subprocess.Popen(
                [BINARY, "serve", "--port", "0", "--json", *arguments.split()], stdout=subprocess.PIPE
            )
        )
        return json.loads(servers[-1].stdout.readline())["address"]

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def recorded(cli):
    """Two demonstrations and an episode with takeovers, as each column's values by episode."""
    import numpy as np
    import pyarrow.parquet

    cli("collect nut-assembly --out data --episodes 2")
    assert cli("collect nut-assembly --out data --episodes 1 --policy random")["takeovers"]
    tables = map(pyarrow.parquet.read_table, sorted(Path("data/episodes").iterdir()))
    return [{key: np.array(rows, np.float32) for key, rows in table.to_pydict().items()} for table in tables]
