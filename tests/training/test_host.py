"""The host in this process, supervising a stand-in for vLLM. Training is mostly replaced by a known result."""

import ast
import errno
import io
import json
import shutil
import sys
import threading
import time
from pathlib import Path

import httpx2
import psutil
import pytest

from support import tiny_model
from support.mock_vllm import MockVllm
from support.pdfs import write_pdf
from support.tiny_model import SCHEME
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.errors import EngineError, ReadError
from tagwright_core.reading import Reader, ReadingSettings
from tagwright_training.adapters import FILES, AdapterStore
from tagwright_training.cards import publish
from tagwright_training.errors import AdapterError, HostAwayError, HostError, TrainingError
from tagwright_training.host import jobs
from tagwright_training.host.app import create_app
from tagwright_training.host.messages import TeacherServer
from tagwright_training.host.service import Host
from tagwright_training.host.settings import HostSettings
from tagwright_training.run import Run, StoppedError
from tagwright_training.traces import Taught, Trace
from tagwright_training.trainer import Trainer

STAND_IN = (sys.executable, str(Path(__file__).with_name("vllm_stand_in.py")))
RULES = ReadingSettings(pipeline="rules")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "host"


@pytest.fixture
def settings(tiny):
    return HostSettings(port=0, base_model=str(tiny), vllm_command=STAND_IN, kept_adapters=2)


@pytest.fixture
def trainer(folder, settings):
    with Trainer.local(folder, settings, RULES) as trainer:
        yield trainer


@pytest.fixture
def http(trainer, folder):
    headers = {"Authorization": f"Bearer {(folder / 'token').read_text()}"}
    with httpx2.Client(base_url=trainer.url, headers=headers, trust_env=False) as client:
        yield client


@pytest.fixture
def training(monkeypatch, learnt):
    """Training lasts until `may_end` is set."""

    def train(run, stop):
        train.begun.set()
        while not train.may_end.wait(0.01):
            if stop.is_set():
                raise StoppedError("stopped")
        shutil.copytree(learnt.folder / "sft", run.folder / "sft")

    train.begun, train.may_end = threading.Event(), threading.Event()
    monkeypatch.setattr(Run, "train", train)
    return train


def ask(trainer, version=None):
    """The model that answered, and the id of its server's process."""
    (coding,) = trainer.engine(SCHEME, version, LlmSettings(retries=0)).code([tiny_model.example(0).paper], SCHEME)
    return ast.literal_eval(coding.reasoning.splitlines()[0])


def submit(trainer, tiny, papers=3, teacher=None, **changes):
    return trainer.submit(tiny_model.snapshot(papers), tiny_model.recipe(tiny, mode="sft", **changes), teacher)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Authorization": "Bearer right", "Origin": "https://example.org"}, 403),
        ({"Authorization": "Bearer right", "Sec-Fetch-Site": "same-origin"}, 403),
    ],
)
def test_every_route_refuses_strangers_and_web_pages(headers, status):
    class Server:
        settings = HostSettings()

    app = create_app("right", Server, None, None, None)
    routes = [(method, rule.rule) for rule in app.url_map.iter_rules() for method in rule.methods]
    assert len(routes) > 10
    for method, path in routes:
        reply = app.test_client().open(path, method=method, headers=headers)
        assert reply.status_code == status and "Access-Control-Allow-Origin" not in reply.headers


def test_a_wrong_token_and_an_absent_host_are_told_apart(trainer, folder):
    with pytest.raises(HostError, match="refused the token") as refusal:
        Trainer(trainer.url, "wrong").status()
    assert not isinstance(refusal.value, HostAwayError)
    trainer.close()
    with pytest.raises(HostAwayError, match="cannot be reached"):
        Trainer(trainer.url, (folder / "token").read_text()).status()


def test_all_is_on_loopback_and_vllms_other_routes_are_out_of_reach(trainer, http):
    _, pid = ask(trainer)
    sockets = psutil.Process(pid).net_connections() + psutil.Process().net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    for path in ("/v1/load_lora_adapter", "/invocations", "/sleep", "/collective_rpc", "/metrics"):
        assert http.post(path, json={"model": "m"}).status_code == 404


def test_an_adapter_of_rank_32_is_served_without_a_restart(trainer, version, tiny):
    model, pid = ask(trainer)
    assert (model, version.card.recipe["lora"]["r"]) == (str(tiny), 32)
    assert ask(trainer, version) == [version.id, pid]
    assert ask(trainer) == [model, pid]


def test_a_crashed_server_comes_back_with_its_adapter(trainer, version):
    _, pid = ask(trainer, version)
    psutil.Process(pid).kill()
    while trainer.status().state != "idle":
        time.sleep(0.02)
    model, new_pid = ask(trainer, version)
    assert model == version.id and new_pid != pid


def test_a_dead_engine_is_no_papers_fault_and_its_log_outlives_the_restart(trainer, http, tiny, folder):
    def status(content):
        body = {"model": str(tiny), "messages": [{"role": "user", "content": content}]}
        return http.post("/v1/chat/completions", json=body).status_code

    _, pid = ask(trainer)
    assert (status("fail"), ask(trainer)[1]) == (500, pid)
    assert status("crash") == 503 and not psutil.pid_exists(pid)
    assert ask(trainer)[1] != pid
    assert "The cause of the crash." in (folder / "model-server-crash.log").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ((sys.executable, "-c", "exit('torch.OutOfMemoryError: CUDA out of memory')"), "ran out of memory"),
        ((sys.executable, "-c", "exit(1)"), "did not start"),
        (("no-such-program-here",), "correct vllm_command"),
    ],
)
def test_a_server_that_cannot_start_says_why(folder, settings, command, message):
    broken = settings.model_copy(update={"vllm_command": command})
    with Trainer.local(folder, broken) as trainer, pytest.raises(EngineError, match=message):
        ask(trainer)


def test_the_gpu_is_handed_over_and_back(trainer, training, tiny, version, store):
    _, pid = ask(trainer, version)
    job = submit(trainer, tiny)
    assert training.begun.wait(60)
    assert not psutil.pid_exists(pid) and trainer.status().state == "training"
    with pytest.raises(EngineError, match="host is training"):
        ask(trainer, version)
    with pytest.raises(HostAwayError, match="host is training"):
        trainer.read(Path(__file__))
    assert submit(trainer, tiny).id == job.id and len(trainer.status().jobs) == 1
    training.may_end.set()
    new = trainer.wait(job.id, store)
    assert [ask(trainer, each)[0] for each in (version, new)] == [version.id, new.id]
    assert submit(trainer, tiny).version_id == new.id


def test_killing_the_trainer_leaves_the_current_model_serving(trainer, tiny, version, store, folder):
    ask(trainer, version)
    job = submit(trainer, tiny)
    while not (record := folder / "runs" / job.id / "worker-0.pid").exists():
        assert not trainer.job(job.id).over
    psutil.Process(json.loads(record.read_bytes())[0]).terminate()
    with pytest.raises(TrainingError, match="trainer was killed"):
        trainer.wait(job.id, store)
    assert ask(trainer, version)[0] == version.id and store.ids() == [version.id]
    assert not submit(trainer, tiny).over


def test_the_base_model_teaches_unless_a_teacher_is_named(trainer, training, tiny, store, folder):
    training.may_end.set()
    traces = {"attempts": 1, "max_tokens": 500}
    card = trainer.wait(submit(trainer, tiny, traces=traces).id, store).card
    assert (card.teacher, list(card.traces.values())) == (str(tiny), ["teacher", "evidence", "evidence"])
    assert "2 of the 3 papers" in card.teacher_warning and "the answer is wrong (2)" in card.teacher_warning
    with MockVllm(api_key="teacher-secret") as other:
        teacher = TeacherServer(llm=LlmSettings(url=other.url), api_key="teacher-secret")
        trainer.wait(submit(trainer, tiny, teacher=teacher, traces=traces).id, store)
    assert len(other.chats) == 3
    trainer.close()
    files = [path for path in [*folder.rglob("*"), *store.folder.rglob("*")] if path.is_file()]
    assert not [path for path in files if b"teacher-secret" in path.read_bytes()]


def test_traces_that_come_with_the_order_are_learnt_from(trainer, training, tiny, store):
    training.may_end.set()
    recipe = tiny_model.recipe(tiny, mode="sft")
    (entry,) = trainer.shorten(tiny_model.snapshot(1, held_out=2), recipe).entries()
    trace = Trace("teacher", '<think>[animal: mouse] "We fed each mouse"</think><answer>{"animal": "mouse"}</answer>')
    stopped = Trace("evidence", "", unasked="The cap is reached.")
    taught = Taught(teacher="paid", traces={entry.example.paper.id: trace, "paper-001": stopped})
    card = trainer.wait(submit(trainer, tiny, 2, taught).id, store).card
    assert (card.teacher, list(card.traces.values())) == ("paid", ["teacher", "evidence"])
    assert "stopped with 1 of the papers left" in card.teacher_warning and "cap is reached" in card.teacher_warning


def test_jobs_outlive_the_host_and_can_be_cancelled(folder, settings, training, tiny, store):
    with Trainer.local(folder, settings) as trainer:
        first, second, third = (submit(trainer, tiny, papers) for papers in (1, 2, 3))
        assert training.begun.wait(60)
        trainer.cancel(first.id)
        with pytest.raises(TrainingError, match="stopped"):
            trainer.wait(first.id, store)
        assert trainer.cancel(third.id).state == "cancelled"
    training.may_end.set()
    with Trainer.local(folder, settings) as trainer:
        assert trainer.wait(second.id, store).card.papers == {"train": 2}
        assert [trainer.job(job.id).state for job in (first, third)] == ["cancelled", "cancelled"]


def test_the_host_keeps_few_adapters_and_gets_the_others_back(trainer, training, tiny, store):
    training.may_end.set()
    versions = [trainer.wait(submit(trainer, tiny, papers).id, store) for papers in (1, 2, 3)]
    trainer.cancel(submit(trainer, tiny, 3).id)  # waits for the tidying
    assert set(trainer.status().adapters) == {versions[1].id, versions[2].id}
    assert ask(trainer, versions[0])[0] == versions[0].id


def test_jobs_that_cannot_work_are_refused_at_once(trainer, tiny, http):
    with pytest.raises(TrainingError, match="but the host serves"):
        submit(trainer, tiny, base_model="other")
    with pytest.raises(TrainingError, match="raise max_lora_rank"):
        submit(trainer, tiny, lora={"r": 128})
    with pytest.raises(TrainingError, match="nothing to train on"):
        submit(trainer, tiny, papers=0)
    with pytest.raises(TrainingError, match="knows no job"):
        trainer.job("0" * 16)
    order = {"scheme": SCHEME.model_dump(), "recipe": tiny_model.recipe(tiny).plan(), "jsonl": "[1]"}
    assert [http.post("/jobs", json=body).status_code for body in ({}, order)] == [400, 422]
    assert not trainer.status().jobs


def test_a_card_that_torch_cannot_use_is_not_passed_over_in_silence(trainer, tiny, monkeypatch):
    monkeypatch.setattr(jobs, "unusable_gpu", lambda: "torch cannot use the card.")
    with pytest.raises(TrainingError, match="cannot use the card"):
        submit(trainer, tiny)


def test_vllm_gets_the_users_options_and_still_listens_where_the_host_says(folder, settings):
    options = ("--enforce-eager", "--port", "1")
    with Trainer.local(folder, settings.model_copy(update={"vllm_options": options})) as trainer:
        server = psutil.Process(ask(trainer)[1])
        assert "--enforce-eager" in server.cmdline() and server.environ()["VLLM_USE_FLASHINFER_SAMPLER"] == "0"


def test_a_full_disk_on_the_host_is_said_and_serving_goes_on(trainer, tiny, version, store, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    ask(trainer, version)
    monkeypatch.setattr(Run, "train", full)
    with pytest.raises(TrainingError, match="disk is full"):
        trainer.wait(submit(trainer, tiny).id, store)
    monkeypatch.setattr(Run, "create", full)
    with pytest.raises(TrainingError, match="On the host: The disk is full"):
        submit(trainer, tiny)
    assert ask(trainer, version)[0] == version.id


def test_an_adapter_for_something_else_is_refused(folder, settings, version, tiny):
    other = shutil.copytree(tiny, folder.parent / "other-model")
    with Trainer.local(folder, settings.model_copy(update={"base_model": str(other)})) as trainer:
        with pytest.raises(AdapterError, match="trained on the base model"):
            trainer.engine(SCHEME, version)
        assert ask(trainer)[0] == str(other)


def test_adapters_are_checked_in_both_directions(trainer, http, version, learnt, store, folder, tmp_path):
    files = {name: (version.folder / name).read_bytes() for name in FILES}
    assert http.put(f"/adapters/{version.id}", files={**files, FILES[2]: b"cut off"}).status_code == 422
    assert http.put(f"/adapters/{publish(learnt, store).id}", files=files).status_code == 422
    assert not list((folder / "adapters").iterdir())
    ask(trainer, version)
    (folder / "adapters" / version.id / FILES[2]).write_bytes(b"rotted")
    with pytest.raises(AdapterError, match="damaged"):
        trainer.fetch(version.id, elsewhere := AdapterStore(tmp_path / "elsewhere"))
    assert not list(elsewhere.folder.iterdir())


def test_a_damaged_copy_on_the_host_is_replaced(trainer, version, folder):
    trainer.engine(SCHEME, version)
    (folder / "adapters" / version.id / FILES[2]).write_bytes(b"rotted")
    assert ask(trainer, version)[0] == version.id


def test_requests_cannot_name_files_outside_their_folder(http, version, folder, tmp_path):
    files = {name: ("../../escaped", io.BytesIO((version.folder / name).read_bytes())) for name in FILES}
    assert http.put(f"/adapters/{version.id}", files={**files, "../escaped": b"x"}).is_success
    assert http.post("/read", params={"suffix": "/../../escaped"}, files={"file": b"x"}).status_code == 400
    assert not list(tmp_path.rglob("escaped"))
    for path in (f"/adapters/{version.id}/..%2F..%2Ftoken", "/adapters/%2E%2E/token", "/adapters/%2E%2E/card.json"):
        assert http.get(path).status_code in (404, 422)


def test_the_host_reads_as_the_reader_does(trainer, tmp_path):
    path = tmp_path / "paper.pdf"
    write_pdf(path, "Sleep in Mice", tiny_model.abstract(0) * 3, [("1 Methods", tiny_model.abstract(1) * 9)])
    (empty := tmp_path / "empty.pdf").touch()
    (_, paper), (_, error) = trainer.read_many([path, empty])
    with Reader(tmp_path / "host" / "papers", RULES) as reader:
        assert paper == reader.read(path)
    assert "zebrafish" in paper.sections[-1].text and paper.sections[-1].boxes is not None
    assert isinstance(error, ReadError) and "empty.pdf: the file is empty" in str(error)


def test_a_second_process_on_one_machine_joins_the_running_host(trainer, folder, settings):
    with Trainer.local(folder, settings) as second:
        assert second.url == trainer.url
    with pytest.raises(HostError, match="already running"):
        Host(folder, settings)
    assert trainer.status().state == "idle"
