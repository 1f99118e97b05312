import shlex

import pytest

from multidescent.cli import run


@pytest.fixture
def call(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line, code=0):
        found = run(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == code, err
        return err if code == 2 else out

    return call
