"""The checks behind `doctor`. Each tries the real thing, and changes nothing in Zotero."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from tagwright.domain.review import Review
from tagwright.home import Home
from tagwright.store import models, reviews
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_connector.addon import AddonClient
from tagwright_connector.items import Library
from tagwright_core.cluster import Cluster
from tagwright_core.engines.llm import LlmEngine
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.errors import TagwrightError
from tagwright_core.paper import Paper
from tagwright_core.reading.pipelines import layout_installed

_LEAST_FREE_MB = 500


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    message: str


def diagnose(home: Home) -> Iterator[Finding]:
    try:
        workspace = Workspace(home)
    except TagwrightError as error:
        yield Finding("State", False, str(error))
        return
    with workspace:
        every = reviews.every(workspace.db)
        yield _check("State", partial(_state, workspace))
        if not every or any(review.library for review in every):
            yield _check("Zotero", partial(_zotero, workspace))
        for review in every:
            yield _check(f"Review '{review.name}'", partial(_review, workspace, review))
        yield _check("Reading", partial(_reading, workspace))
        yield _check("Quick engine", partial(_quick, workspace))
        if workspace.config.cluster.scheduler:
            yield _check("Cluster", partial(_cluster, workspace))
        if engine := workspace.engines.language.connected():
            yield _check("llm engine", partial(_llm, engine))
        yield _check("Training", partial(_training, workspace))
        for review in every:
            if models.promotions(workspace.db, review.id).current:
                yield _check(f"Adapter of '{review.name}'", partial(_adapter, workspace, review))


def _check(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except TagwrightError as error:
        return Finding(subject, False, str(error))


def _state(workspace: Workspace) -> str:
    folder = workspace.home.folder
    if damage := workspace.db.damage():
        raise TagwrightError(f"The database in {folder} is damaged ({damage}); restore a copy.")
    if problem := workspace.db.storage_problem():
        raise TagwrightError(problem)
    if (free := shutil.disk_usage(folder).free // 2**20) < _LEAST_FREE_MB:
        raise TagwrightError(f"Only {free} MB are free for {folder}; its cache folder is safe to delete.")
    return str(folder)


def _zotero(workspace: Workspace) -> str:
    settings = workspace.config.zotero
    with closing(workspace.new_client(settings, Library(), workspace.home.secret("zotero_key"))) as client:
        version = client.probe().version
        addon = f". {client.addon_absence() or 'The add-on is paired.'}" if isinstance(client, AddonClient) else ""
    return f"{f'version {version} ' if version else ''}answers at {settings.endpoint}{addon}"


def _review(workspace: Workspace, review: Review) -> str:
    items = workspace.source(review).snapshot().items.values()
    if review.library:
        workspace.client(review).check_write_access()
    with_file = sum(any(attachment.file_version for attachment in item.attachments) for item in items)
    return f"{counted(len(items), 'paper')}, {with_file} with a file{'; paused' if review.paused else ''}"


def _reading(workspace: Workspace) -> str:
    from tagwright_core.reading.scans import has_tesseract

    pipeline, has_layout = workspace.config.reading.pipeline, layout_installed()
    if pipeline == "layout" and not has_layout:
        raise TagwrightError('pipeline = "layout" needs the [layout] extra; install it, or set pipeline = "auto".')
    how = "docling with layout models" if has_layout and pipeline != "rules" else "docling without layout models"
    scans = "scans go through tesseract" if has_tesseract() else "install tesseract to read scans"
    return f"{how}; {scans}"


def _quick(workspace: Workspace) -> str:
    # Text that no cache holds, so that the model has to run.
    probe = Paper("doctor", "A check of the encoder", f"This sentence was written at time {workspace.now()}.")
    QuickEngine(workspace.home.cache, workspace.config.quick).prepare(probe)
    return f"{workspace.config.quick.model} runs"


def _cluster(workspace: Workspace) -> str:
    with closing(Cluster(workspace.config.cluster, workspace.home.cache)) as cluster:
        return f"{workspace.config.cluster.scheduler} answers, with {counted(cluster.threads(), 'worker thread')}"


def _training(workspace: Workspace) -> str:
    settings, link = workspace.config.training, workspace.engines.language.host
    if obstacle := link.obstacle:
        return f"off, and the quick engine learns without it. {obstacle}"
    if not settings.host:
        return f"{settings.resolved.base_model}, on this machine"
    status = link.trainer().status()
    settings.require_base_model(status.base_model)
    return f"{status.base_model}, on the host at {settings.host}, which is {status.state}"


def _adapter(workspace: Workspace, review: Review) -> str:
    if (version := workspace.engines.language.adapter(review)) is None:
        return "none is promoted"
    version.verify()
    return f"{version.id} is whole, and fits the scheme"


def _llm(engine: LlmEngine) -> str:
    engine.check()
    return f"{engine.settings.model} answers"
