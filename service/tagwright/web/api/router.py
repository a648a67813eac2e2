"""Routes as typed functions, from which both Flask's views and the OpenAPI description are made."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from flask import Response, request, send_file
from pydantic import BaseModel, ValidationError
from pydantic.json_schema import JsonSchemaMode, models_json_schema
from werkzeug.exceptions import RequestEntityTooLarge

from tagwright.web.api.files import LARGEST_UPLOAD, Download
from tagwright.web.scheduler import Service
from tagwright_core.errors import TagwrightError
from tagwright_core.textfiles import explain

PREFIX = "/api/v1"
_PARAMETER = re.compile(r"\{(\w+)\}")
_LARGEST_ID = 2**63 - 1
_UPLOAD_LIMIT = f"An uploaded file may have at most {LARGEST_UPLOAD // 2**20} MB."
_BYTES: dict[str, Any] = {"content": {"application/octet-stream": {}}}
Handler = TypeVar("Handler", bound=Callable[..., BaseModel | Download])


class Problem(BaseModel):
    error: str


@dataclass(frozen=True)
class Route:
    """The handler takes the service, the path's parameters, and `query`, `body` or `file` if it names them.

    `file` is the request's body as a stream of bytes. The answer is a model, or a `Download`.
    """

    method: str
    path: str
    handler: Callable[..., BaseModel | Download]
    hints: dict[str, Any]

    @property
    def flask_rule(self) -> str:
        def converter(match: re.Match[str]) -> str:
            return f"<int(max={_LARGEST_ID}):{match[1]}>" if self.hints[match[1]] is int else f"<{match[1]}>"

        return PREFIX + _PARAMETER.sub(converter, self.path)

    def answer(self, service: Service, **arguments: Any) -> Response:
        try:
            if "query" in self.hints:
                arguments["query"] = self.hints["query"].model_validate(request.args.to_dict())
            if "body" in self.hints:
                arguments["body"] = self.hints["body"].model_validate_json(request.get_data() or b"{}")
        except ValidationError as error:
            raise TagwrightError(f"The request is not valid: {explain(error.errors()[0])}.") from error
        if "file" in self.hints:
            if (request.content_length or 0) > LARGEST_UPLOAD:
                raise RequestEntityTooLarge(_UPLOAD_LIMIT)
            request.max_content_length = LARGEST_UPLOAD + 1  # the stream refuses a body that reaches this
            arguments["file"] = request.stream
        answer = self.handler(service, **arguments)
        if isinstance(answer, Download):
            sent = send_file(answer.content, "application/octet-stream", as_attachment=True, download_name=answer.name)
            sent.headers["Tagwright-Notes"] = json.dumps(answer.notes)
            return sent
        return Response(answer.model_dump_json(), mimetype="application/json")


class Router:
    def __init__(self) -> None:
        self.routes: list[Route] = []

    def route(self, method: str, path: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.routes.append(Route(method, path, handler, get_type_hints(handler)))
            return handler

        return register


def describe(routes: list[Route]) -> dict[str, Any]:
    """The OpenAPI description."""
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Problem, "serialization")]
    models += [(route.hints["return"], "serialization") for route in routes if route.hints["return"] is not Download]
    models += [(route.hints["body"], "validation") for route in routes if "body" in route.hints]
    references, definitions = models_json_schema(models, ref_template="#/components/schemas/{model}")

    def content(model: type[BaseModel], mode: JsonSchemaMode) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[model, mode]}}}

    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        answer = _BYTES if route.hints["return"] is Download else content(route.hints["return"], "serialization")
        operation = paths.setdefault(PREFIX + route.path, {})[route.method.lower()] = {
            "operationId": route.handler.__name__,
            "summary": " ".join((route.handler.__doc__ or "").split()),
            "parameters": _parameters(route),
            "responses": {
                "200": {"description": "Done.", **answer},
                "default": {"description": "Refused; `error` says why.", **content(Problem, "serialization")},
            },
        }
        if "body" in route.hints:
            operation["requestBody"] = content(route.hints["body"], "validation")
        if "file" in route.hints:
            operation["requestBody"] = {"description": _UPLOAD_LIMIT, "required": True, **_BYTES}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tagwright", "version": "1"},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _parameters(route: Route) -> list[dict[str, Any]]:
    in_path = [
        {
            "name": name,
            "in": "path",
            "required": True,
            "schema": {"type": "integer" if route.hints[name] is int else "string"},
        }
        for name in _PARAMETER.findall(route.path)
    ]
    query = route.hints["query"].model_json_schema() if "query" in route.hints else {}
    return in_path + [
        {"name": name, "in": "query", "required": name in query.get("required", ()), "schema": schema}
        for name, schema in query.get("properties", {}).items()
    ]
