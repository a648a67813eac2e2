"""Runs a task from a fresh clone, installing what it needs into a virtual environment beside this file.

python tasks.py demo [OPTIONS]    `tagwright demo`, on the base install in .venv
python tasks.py test [OPTIONS]    pytest, in .venv-dev
python tasks.py lint              ruff, mypy and the check of the import direction, in .venv-dev
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# The release of torch that the pinned vLLM uses, so that the tests run on what a GPU host has.
DEVELOPMENT = ["--editable", f"{ROOT}[cluster,dev,train]", "torch==2.13.0"]


def environment(name: str, requirements: list[str]) -> Path:
    """Returns its folder of programs. Installs again only when pyproject.toml has changed."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(requirements).encode()).hexdigest()
    stamp = folder / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {name}; this takes a few minutes, once.", file=sys.stderr, flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        options = ["--quiet", "--disable-pip-version-check", "--no-compile"]
        subprocess.run(
            [programs / "python", "-m", "pip", "install", *options, *requirements], check=True, stdout=sys.stderr
        )
        stamp.write_text(wanted)
    return programs


def run(task: str, options: list[str]) -> None:
    # The libraries are installed uncompiled, and without this every process would compile them afresh.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if task == "demo":
        subprocess.run([environment(".venv", ["--editable", str(ROOT)]) / "tagwright", "demo", *options], check=True)
    elif task == "test":
        subprocess.run(
            [environment(".venv-dev", DEVELOPMENT) / "pytest", *(options or ["-q", "-n", "2"])], check=True, cwd=ROOT
        )
    elif task == "lint":
        programs = environment(".venv-dev", DEVELOPMENT)
        for program, *arguments in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            subprocess.run([programs / program, *arguments], check=True, cwd=ROOT)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit("Tagwright needs Python 3.11 to 3.14. With uv: uv run --no-project --python 3.13 tasks.py demo")
    try:
        run(sys.argv[1] if len(sys.argv) > 1 else "", sys.argv[2:])
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
