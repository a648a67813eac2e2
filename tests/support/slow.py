"""Marks tests as slow by the fixtures that they use or the file that they are in."""

import pytest

_FIXTURES = {"browser", "pdfs", "shared_data", "smol", "tiny", "workers", "zotero_with_addon"}
_FILES = {
    "test_citation_tagger",
    "test_cluster",
    "test_host_process",
    "test_interleaving",
    "test_learning",
    "test_llm_local",
    "test_reading_worker",
    "test_real_zotero_driver",
    "test_review_life",
    "test_runs",
    "test_soak",
    "test_whole_night",
}


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem in _FILES or _FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
