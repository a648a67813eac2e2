"""The one way to train, serve and read on a host, whether it is another machine or this one."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, ValidationError

from tagwright_core.engines.llm import Adapter, LlmEngine, LlmSettings
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.paper import Paper
from tagwright_core.reading import ReadingSettings
from tagwright_core.reading.cache import decode
from tagwright_core.scheme import Scheme
from tagwright_training.adapters import FILES, AdapterStore, Card, Version
from tagwright_training.errors import AdapterError, HostAwayError, HostError, TrainingError
from tagwright_training.host.messages import PROTOCOL, HostStatus, Job, Order, TeacherServer
from tagwright_training.host.settings import HostSettings
from tagwright_training.recipe import Recipe
from tagwright_training.snapshot import Snapshot
from tagwright_training.traces import Taught

_Model = TypeVar("_Model", bound=BaseModel)
_POLL_SECONDS = 0.5
_ERRORS: dict[str, type[TagwrightError]] = {
    "AdapterError": AdapterError,
    "HostAwayError": HostAwayError,
    "MissingExtraError": TrainingError,
    "ReadError": ReadError,
    "TrainingError": TrainingError,
}


class Trainer:
    """Every method raises HostAwayError while the host cannot be reached, and is then safe to call again."""

    def __init__(self, url: str, token: str) -> None:
        try:
            self.url = LlmSettings(url=url).url
        except ValidationError:
            raise HostError("The host's url must look like http://127.0.0.1:23181.") from None
        self._token = token.strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise HostError("The host's token is missing or garbled: copy it again from the file 'token' on the host.")
        self._closing = contextlib.ExitStack()
        self._http = self._closing.enter_context(
            httpx2.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=httpx2.Timeout(120, connect=10),
                trust_env=False,
            )
        )

    @classmethod
    def local(cls, folder: Path, settings: HostSettings, reading: ReadingSettings | None = None) -> Self:
        """Runs a host for as long as this trainer is open, or joins the one that already runs on `folder`."""
        from tagwright_training.host.access import host_token
        from tagwright_training.host.service import Host, HostRunningError

        try:
            host = Host(folder, settings.model_copy(update={"port": 0, "address": HostSettings().address}), reading)
        except HostRunningError:
            try:
                return cls((folder / "url").read_text(encoding="utf-8"), host_token(folder))
            except FileNotFoundError:
                raise HostAwayError("Another Tagwright process is starting or stopping the host: try again.") from None
        trainer = cls(host.url, host_token(folder))
        trainer._closing.callback(host.close)
        return trainer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def status(self) -> HostStatus:
        status = self._ask(HostStatus, "GET", "/status")
        if status.protocol != PROTOCOL:
            raise HostError("The host runs another release of Tagwright: install the same one on both machines.")
        return status

    def submit(self, snapshot: Snapshot, recipe: Recipe, teacher: TeacherServer | Taught | None = None) -> Job:
        """The same snapshot and recipe give the same job, which goes on from its last checkpoint if need be."""
        self.status()
        order = Order(scheme=snapshot.scheme, jsonl=snapshot.jsonl.decode(), recipe=recipe, teacher=teacher)
        return self._ask(Job, "POST", "/jobs", content=order.model_dump_json())

    def shorten(self, snapshot: Snapshot, recipe: Recipe) -> Snapshot:
        """The papers to learn from, as the base model will see them. Refuses whatever `submit` would."""
        self.status()
        order = Order(scheme=snapshot.scheme, jsonl=snapshot.jsonl.decode(), recipe=recipe)
        with self._request("POST", "/shorten", content=order.model_dump_json(), timeout=1800) as reply:
            return Snapshot(snapshot.scheme, reply.read())

    def job(self, job_id: str) -> Job:
        return self._ask(Job, "GET", f"/jobs/{quote(job_id, safe='')}")

    def cancel(self, job_id: str) -> Job:
        return self._ask(Job, "DELETE", f"/jobs/{quote(job_id, safe='')}")

    def wait(
        self, job_id: str, store: AdapterStore, report: Callable[[Job], None] = lambda job: None, patience: float = 600
    ) -> Version:
        """Follows a job and brings its adapter into `store`. Outlasts `patience` seconds without the host.

        `report` is called at each change; it may raise to stop waiting, and the job goes on.
        """
        last, heard = None, time.monotonic()
        while True:
            try:
                job = self.job(job_id)
                if job != last:
                    report(last := job)
                if job.state == "finished":
                    return self.fetch(job.version_id, store)
                if job.over:
                    raise TrainingError(job.message or "The training was cancelled.")
                heard = time.monotonic()
            except HostAwayError:
                if time.monotonic() - heard >= patience:
                    raise
            time.sleep(_POLL_SECONDS)

    def fetch(self, version_id: str, store: AdapterStore) -> Version:
        if version_id in store:
            with contextlib.suppress(AdapterError):
                (version := store.get(version_id)).verify()
                return version
        with store.staging() as staged:
            for name in FILES:
                with (
                    self._request("GET", f"/adapters/{version_id}/{name}") as reply,
                    (staged / name).open("wb") as file,
                ):
                    file.writelines(reply.iter_bytes())
            return store.add(staged, version_id)

    def engine(self, scheme: Scheme, version: Version | None = None, settings: LlmSettings | None = None) -> LlmEngine:
        """An engine that codes on the host, with the base model or with an adapter, which is sent there if need be."""
        status = self.status()
        if version:
            version.require_fit(status.base_model, scheme)
            try:
                self._ask(Card, "GET", f"/adapters/{version.id}")
            except AdapterError:  # absent there, or damaged
                self._send(version)
        return LlmEngine(self.llm_settings(status, settings), self._token, Adapter(version.id) if version else None)

    def llm_settings(self, status: HostStatus, settings: LlmSettings | None = None) -> LlmSettings:
        """These settings, pointed at the host. The base model gets its adapters' prompt, for a fair gate."""
        changes: dict[str, Any] = {"backend": "vllm", "url": self.url, "model": status.base_model}
        changes |= {"probabilities": False, "spending_cap": None}
        if status.server == "transformers":
            changes["concurrency"] = 1  # more would only queue there, and time out
        return (settings or LlmSettings()).model_copy(update=changes)

    def read(self, path: Path) -> Paper:
        """As `Reader.read`, with the host's docling and cache."""
        suffix = path.suffix if path.suffix[1:].isalnum() and path.suffix.isascii() and len(path.suffix) < 10 else ""
        try:
            with (
                path.open("rb") as file,
                self._request(
                    "POST", "/read", params={"suffix": suffix}, files={"file": ("file", file)}, timeout=1800
                ) as reply,
            ):
                return decode(reply.read(), path.stem)
        except OSError as error:
            raise ReadError(f"Cannot read {path.name}: {error.strerror}.") from None
        except ReadError as error:
            raise ReadError(str(error).replace(f"upload{suffix}", path.name, 1)) from None

    def read_many(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Paper | ReadError]]:
        for path in paths:
            try:
                yield path, self.read(path)
            except ReadError as error:
                yield path, error

    def _send(self, version: Version) -> None:
        version.verify()
        with contextlib.ExitStack() as stack:
            files = {name: stack.enter_context((version.folder / name).open("rb")) for name in FILES}
            stack.enter_context(self._request("PUT", f"/adapters/{version.id}", files=files))

    def _ask(self, model: type[_Model], method: str, path: str, **options: Any) -> _Model:
        with self._request(method, path, **options) as reply:
            try:
                return model.model_validate_json(reply.read())
            except ValidationError:
                raise HostError(f"What answers at {self.url} is not a Tagwright host of this release.") from None

    @contextlib.contextmanager
    def _request(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    reply.read()
                    raise self._refusal(reply)
                yield reply
        except httpx2.RequestError as error:
            raise HostAwayError(
                f"The host at {self.url} cannot be reached ({type(error).__name__}): "
                "check that `tagwright host` and the SSH tunnel are running."
            ) from None

    def _refusal(self, reply: httpx2.Response) -> TagwrightError:
        if reply.status_code == 401:
            return HostError(f"The host at {self.url} refused the token: copy it again from the file 'token' there.")
        try:
            error = reply.json()["error"]
            return _ERRORS.get(error["type"], HostError)(error["message"])
        except (ValueError, LookupError, TypeError):
            kind = HostAwayError if reply.status_code in (502, 503, 504) else HostError
            return kind(f"{self.url} answered {reply.status_code}, and not as a Tagwright host does: check the url.")
