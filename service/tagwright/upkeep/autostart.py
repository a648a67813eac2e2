"""Starting the service at login: a systemd user unit, a launchd agent, or a script in Windows' Startup folder."""

import os
import plistlib
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tagwright.home import Home
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically

_SERVE = ("-m", "tagwright", "serve")
_UNIT = "tagwright.service"
_LABEL = "tagwright.serve"
_RESTART_SECONDS = 30


@dataclass(frozen=True)
class Entry:
    path: Path
    content: str
    start: tuple[tuple[str, ...], ...] = ()  # commands that start it now
    stop: tuple[str, ...] = ()


def entry(home: Home, platform: str = sys.platform, python: str = sys.executable) -> Entry:
    folder = str(home.folder.absolute())
    if any(character < " " for character in folder + python):
        raise TagwrightError("The state folder's or Python's path holds a line break or another control character.")
    return {"darwin": _launchd, "win32": _windows}.get(platform, _systemd)(python, folder)


def install(entry: Entry) -> None:
    save_atomically(entry.path, entry.content.encode())
    _stop(entry)  # an earlier one may name another Python
    for command in entry.start:
        try:
            subprocess.run(command, check=True, capture_output=True, text=True, timeout=60)
        except (OSError, subprocess.SubprocessError) as error:
            cause = " ".join(str(getattr(error, "stderr", None) or error).split())
            raise TagwrightError(f"{entry.path} was written, but `{' '.join(command)}` failed: {cause}") from error


def remove(entry: Entry) -> bool:
    if not entry.path.exists():
        return False
    _stop(entry)
    entry.path.unlink()
    return True


def _stop(entry: Entry) -> None:
    if entry.stop:
        with suppress(OSError, subprocess.SubprocessError):  # it may never have been started
            subprocess.run(entry.stop, capture_output=True, timeout=60)


def _systemd(python: str, folder: str) -> Entry:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'

    content = f"""\
[Unit]
Description=Tagwright

[Service]
Environment={quoted(f"TAGWRIGHT_HOME={folder}")}
ExecStart={quoted(python)} {" ".join(_SERVE)}
Restart=on-failure
RestartSec={_RESTART_SECONDS}

[Install]
WantedBy=default.target
"""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    systemctl = ("systemctl", "--user")
    start = ((*systemctl, "daemon-reload"), (*systemctl, "enable", "--now", _UNIT))
    return Entry(config / "systemd" / "user" / _UNIT, content, start, (*systemctl, "disable", "--now", _UNIT))


def _launchd(python: str, folder: str) -> Entry:
    agent = {
        "Label": _LABEL,
        "ProgramArguments": [python, *_SERVE],
        # An agent gets a bare PATH, on which Homebrew's tesseract is not.
        "EnvironmentVariables": {"TAGWRIGHT_HOME": folder, "PATH": os.environ.get("PATH", os.defpath)},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _RESTART_SECONDS,
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
    start, stop = ("launchctl", "load", "-w", str(path)), ("launchctl", "unload", str(path))
    return Entry(path, plistlib.dumps(agent).decode(), (start,), stop)


def _windows(python: str, folder: str) -> Entry:
    windowless = python.removesuffix("python.exe") + "pythonw.exe" if python.endswith("python.exe") else python
    lines = [
        "@echo off",
        "chcp 65001 >nul",  # the paths below are UTF-8
        f'set "TAGWRIGHT_HOME={folder.replace("%", "%%")}"',
        f'start "" "{windowless.replace("%", "%%")}" {" ".join(_SERVE)}',
    ]
    roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    startup = roaming / "Microsoft" / "Windows" / "Start Menu" / "Programs" / "Startup"
    return Entry(startup / "tagwright.cmd", "".join(f"{line}\r\n" for line in lines))
