import sys

import pytest

from skyfollow.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs the command in `tmp_path` and in this process, which spares each test the import of PyTorch.

    It returns what was printed or, with `fails=True`, the one line of the error.
    """

    def command(*arguments, fails=False):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["skyfollow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert bool(ending.value.code) == fails, printed.err
        assert not fails or len(printed.err.splitlines()) == 1, printed.err
        return printed.err if fails else printed.out

    return command
