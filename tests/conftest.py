import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["support.api", "support.browser", "support.slow", "support.zotero_fixtures"]

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# No test sees the user's keyring or keys.
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
for name in [name for name in os.environ if name.endswith("_API_KEY") or name == "TAGWRIGHT_LLM_KEY"]:
    del os.environ[name]
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own state."""
    folder = tmp_path / "home"
    monkeypatch.setenv("TAGWRIGHT_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def default_addresses_tried(monkeypatch):
    """No test reaches the user's own Zotero, service, host or model server."""
    from support import default_addresses

    attempts = default_addresses.forbid(monkeypatch)
    yield attempts
    assert not attempts, "the test tried a default address"


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
