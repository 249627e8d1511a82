"""`sdo` as the wheel installs it, and a gateway on its sandbox."""

import json
import os
import re
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

KEY = "local_0123456789abcdef"
CAP = 100


@dataclass
class Gateway:
    url: str
    key: str
    sdo: str
    store: Path

    def export(self):
        command = [self.sdo, "export", self.store, "--sandbox"]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        return [json.loads(line) for line in lines]


@pytest.fixture
def sdo():
    return str(Path(sysconfig.get_path("scripts")) / "sdo")


@pytest.fixture
def gateway(sdo, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    store = tmp_path / "run.db"
    command = [sdo, "serve", "--sandbox", "--store", store, "--listen", "0", "--max-credits", str(CAP)]
    variables = os.environ | {"SDO_SERVE_KEY": KEY}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.match(r"listening on (\S+)", line)))
            yield Gateway(url, KEY, sdo, store)
        finally:
            server.terminate()
    assert server.returncode == 0
