"""The files for each system. No service manager is run."""

import plistlib
import shlex
import subprocess
from pathlib import Path

import pytest

from support.commands import error_of, tagwright
from tagwright.home import Home
from tagwright.upkeep import autostart

ODD = Home(Path('/data/Zoë\'s "100%" state').absolute())


@pytest.fixture(autouse=True)
def commands(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    ran = []
    monkeypatch.setattr(subprocess, "run", lambda command, **_: ran.append(command))
    return ran


def test_the_unit_quotes_its_paths():
    lines = autostart.entry(ODD, "linux", "/my apps/python").content.splitlines()
    unit = dict(line.replace("%%", "\0").split("=", 1) for line in lines if "=" in line)
    assert shlex.split(unit["ExecStart"]) == ["/my apps/python", "-m", "tagwright", "serve"]
    assert shlex.split(unit["Environment"]) == [f"TAGWRIGHT_HOME={ODD.folder}".replace("%", "\0")]


def test_the_agent_is_a_property_list():
    agent = plistlib.loads(autostart.entry(ODD, "darwin", "/my apps/python").content.encode())
    assert agent["ProgramArguments"][0] == "/my apps/python" and agent["RunAtLoad"]
    assert agent["EnvironmentVariables"]["TAGWRIGHT_HOME"] == str(ODD.folder)


def test_the_script_starts_python_without_a_window():
    entry = autostart.entry(ODD, "win32", r"C:\50% off\python.exe")
    assert entry.path.parent.name == "Startup"
    assert entry.content.endswith('start "" "C:\\50%% off\\pythonw.exe" -m tagwright serve\r\n')


def test_it_is_set_and_removed(commands):
    entry = autostart.entry(Home.find())
    assert entry.content.splitlines()[0] in tagwright("autostart", "--show").stdout and not entry.path.exists()
    tagwright("autostart")
    assert entry.path.read_bytes() == entry.content.encode() and set(entry.start) <= set(commands)
    assert "no longer" in tagwright("autostart", "--remove").output and not entry.path.exists()
    assert "was not set" in tagwright("autostart", "--remove").output


def test_a_service_manager_that_fails_is_quoted(monkeypatch):
    def fail(command, **_):
        raise subprocess.CalledProcessError(1, command, stderr="Failed to connect\nto bus")

    entry = autostart.entry(Home.find(), "linux")
    monkeypatch.setattr(autostart, "entry", lambda home: entry)
    monkeypatch.setattr(subprocess, "run", fail)
    assert "Failed to connect to bus" in error_of("autostart")
