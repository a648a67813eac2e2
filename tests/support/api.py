"""Calling the HTTP API on a lab, as a script would."""

import pytest

from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service


class Api:
    def __init__(self, lab):
        self.client = create_app(Service(lab.workspace), "right").test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = "Bearer right"

    def send(self, method, path, status=200, **request):
        response = self.client.open(f"/api/v1{path}", method=method, buffered=True, **request)
        assert response.status_code == status, response.text
        return response

    def get(self, path, status=200):
        return self.send("GET", path, status).json

    def post(self, path, status=200, **body):
        return self.send("POST", path, status, json=body).json

    def upload(self, name, content):
        return self.send("POST", "/uploads", query_string={"name": name}, data=content).json["id"]

    def page(self, path):
        response = self.client.get(f"/reviews/1/{path}")
        assert response.status_code == 200, response.text
        return response.text


@pytest.fixture
def api(lab):
    return Api(lab)
