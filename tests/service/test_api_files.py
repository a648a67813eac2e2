"""Files into and out of the API."""

import io
import os
import re
import zipfile
from pathlib import Path

import pytest

from tagwright.errors import NotFound
from tagwright.home import Home
from tagwright.web import dashboard
from tagwright.web.api.app import create_app
from tagwright.web.api.files import LARGEST_UPLOAD, download, keep_upload, uploaded
from tagwright.web.scheduler import Service
from tagwright.workspace import Workspace
from tagwright_core.sheets import SheetError, read_table

TOKEN = {"Authorization": "Bearer right"}


@pytest.fixture
def client(home):
    with Workspace(Home(home)) as workspace:
        yield create_app(Service(workspace), "right").test_client()


@pytest.mark.parametrize("name", ["coding.csv", "../../coding.csv", "C:\\my\\coding.csv", "编" * 300 + ".csv"])
def test_an_upload_larger_than_other_requests_is_kept_inside_the_state_folder(client, home, name):
    content = b"x" * 3 * 2**20
    answer = client.post("/api/v1/uploads", query_string={"name": name}, data=content, headers=TOKEN).json
    with uploaded(Home(home), answer["id"]) as path:
        assert (path.read_bytes(), path.suffix, path.parents[1]) == (content, ".csv", home / "uploads")


def test_an_upload_past_the_limit_is_refused_unread_and_the_limit_is_stated(client):
    too_long = {"CONTENT_LENGTH": str(LARGEST_UPLOAD + 1)}
    response = client.post("/api/v1/uploads?name=a.csv", data=b"x", headers=TOKEN, environ_overrides=too_long)
    assert (response.status_code, response.json["error"]) == (413, "An uploaded file may have at most 100 MB.")
    described = client.get("/api/v1/openapi.json", headers=TOKEN).json["paths"]["/api/v1/uploads"]["post"]
    assert described["requestBody"]["description"] == response.json["error"]
    script = (Path(dashboard.__file__).parent / "static" / "files.js").read_text()
    assert int(re.search(r"LARGEST_MB = (\d+)", script)[1]) * 2**20 == LARGEST_UPLOAD


def test_an_upload_of_exactly_the_limit_is_taken(client, monkeypatch):
    monkeypatch.setattr("tagwright.web.api.router.LARGEST_UPLOAD", 10)
    as_served = {"wsgi.input_terminated": True}
    response = client.post("/api/v1/uploads?name=a.csv", data=b"x" * 10, headers=TOKEN, environ_overrides=as_served)
    assert response.json["size"] == 10


def test_an_error_calls_an_upload_by_its_name(client, home):
    upload = keep_upload(Home(home), "paper.csv", io.BytesIO(b"%PDF"))
    with pytest.raises(SheetError, match=r"^paper\.csv is a PDF"), uploaded(Home(home), upload.id) as path:
        read_table(path)


def test_an_upload_is_forgotten_after_a_day(client, home):
    old = keep_upload(Home(home), "a.csv", io.BytesIO(b"old"))
    os.utime(home / "uploads" / old.id, (0, 0))
    assert keep_upload(Home(home), "a.csv", io.BytesIO(b"new")).id != old.id
    with pytest.raises(NotFound, match="Choose it again"), uploaded(Home(home), old.id):
        pass


def test_several_files_are_downloaded_as_one_zip_file():
    def write(path):
        path.write_text("papers")
        path.with_name("arms.csv").write_text("arms")

    made = download("v1.2/trials.csv", write)
    with made.content, zipfile.ZipFile(made.content) as archive:
        assert (made.name, sorted(archive.namelist())) == ("v1.2 trials.zip", ["arms.csv", "v1.2 trials.csv"])
