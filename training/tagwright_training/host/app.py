"""The host's routes. Of the model server's own, only chat completion and token counting can be reached."""

import os
import re
import tempfile
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from tagwright_core.errors import TagwrightError
from tagwright_core.reading import Reader
from tagwright_core.reading.cache import encode
from tagwright_training.adapters import FILES, AdapterStore
from tagwright_training.errors import DISK_FULL, HostError, explain
from tagwright_training.host.access import refusal, require_token
from tagwright_training.host.jobs import Jobs
from tagwright_training.host.messages import PROTOCOL, HostStatus, Order
from tagwright_training.host.serving import ModelServer
from tagwright_training.lessons import fit_snapshot

LARGEST_UPLOAD = 4 << 30
_LARGEST_JSON = 512 << 20


def create_app(token: str, server: ModelServer, jobs: Jobs, adapters: AdapterStore, reader: Reader) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    require_token(app, token)
    base_model = server.settings.base_model

    @app.before_request
    def limit_size() -> None:
        request.max_content_length = LARGEST_UPLOAD if request.endpoint in ("put_adapter", "read") else _LARGEST_JSON

    @app.get("/status")
    def status() -> Any:
        return HostStatus(
            protocol=PROTOCOL,
            base_model=base_model,
            server="vllm" if server.uses_vllm else "transformers",
            state=server.state,
            adapters=adapters.ids(),
            jobs=jobs.pending(),
        ).model_dump()

    @app.post("/jobs")
    def submit() -> Any:
        return jobs.submit(Order.model_validate_json(request.get_data())).model_dump()

    @app.post("/shorten")
    def shorten() -> Any:
        order = Order.model_validate_json(request.get_data())
        return Response(fit_snapshot(jobs.accept(order), order.recipe).jsonl, mimetype="application/jsonl")

    @app.get("/jobs/<job_id>")
    def job(job_id: str) -> Any:
        return jobs.get(job_id).model_dump()

    @app.delete("/jobs/<job_id>")
    def cancel(job_id: str) -> Any:
        return jobs.cancel(job_id).model_dump()

    @app.get("/adapters/<version_id>")
    def check_adapter(version_id: str) -> Any:
        (version := adapters.get(version_id)).verify()
        os.utime(version.folder)
        return version.card.model_dump(mode="json")

    @app.get("/adapters/<version_id>/<name>")
    def get_adapter(version_id: str, name: str) -> Any:
        if name not in FILES:
            abort(404)
        return send_file(adapters.get(version_id).folder / name)

    @app.put("/adapters/<version_id>")
    def put_adapter(version_id: str) -> Any:
        with adapters.staging() as staged:
            for name in FILES:  # never under a name that the sender chose
                request.files[name].save(staged / name)
            adapters.add(staged, version_id)
        return {}

    @app.post("/read")
    def read() -> Any:
        if not re.fullmatch(r"(\.\w{1,10})?", suffix := request.args.get("suffix", ""), re.ASCII):
            abort(400, "The suffix must look like .pdf.")
        with server.turn(), tempfile.TemporaryDirectory() as folder:
            request.files["file"].save(path := Path(folder, f"upload{suffix}"))
            return Response(encode(reader.read(path)), mimetype="application/octet-stream")

    @app.get("/v1/models")
    def models() -> Any:
        server.require_free()
        base = {"id": base_model, "max_model_len": server.context_size}
        return {"object": "list", "data": [base, *({"id": name, "parent": base_model} for name in adapters.ids())]}

    @app.post("/tokenize")
    @app.post("/v1/chat/completions")
    def forward() -> Any:
        body = request.get_json()
        if not isinstance(body, dict) or not isinstance(model := body.get("model"), str) or body.get("stream"):
            abort(400, "The request must name a model, and cannot be streamed.")
        if model != base_model:
            if model not in adapters:
                abort(404, f"The host has no model {model[:80]!r}.")
            os.utime(adapters.folder / model)  # the adapters used least lately are dropped first
        reply = server.forward(request.path, body)
        return Response(reply.content, reply.status_code, content_type=reply.headers.get("Content-Type"))

    @app.errorhandler(TagwrightError)
    def failed(error: TagwrightError) -> Response:
        # The llm engine gives up on the whole batch at 503 and 404, where it would retry other codes paper by paper.
        unavailable = isinstance(error, HostError)
        status = 503 if unavailable else 404 if request.endpoint == "forward" else 422
        return refusal(status, str(error), type(error).__name__)

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> Response:
        problem = error.errors()[0]
        return refusal(400, f"The request is malformed at '{'.'.join(map(str, problem['loc']))}': {problem['msg']}.")

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Response:
        return refusal(error.code or 500, error.description or error.name)

    @app.errorhandler(OSError)
    def broken(error: OSError) -> Response:
        if explain(error) == DISK_FULL:
            return refusal(507, f"On the host: {DISK_FULL}", "TrainingError")
        app.logger.exception("A request failed.")
        return refusal(500, f"The host failed ({error.strerror or type(error).__name__}); see its log.")

    return app
