"""Nothing stands in here: the host is a second process, with real training and the transformers server."""

import json
import socket
import subprocess
import sys
import time

import psutil
import pytest

from support import tiny_model
from support.tiny_model import SCHEME
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.metrics import answers_of
from tagwright_training.errors import HostAwayError
from tagwright_training.trainer import Trainer

_HOST = """
import sys, pathlib
from tagwright_training.host.service import Host
from tagwright_training.host.settings import HostSettings
host = Host(pathlib.Path(sys.argv[1]), HostSettings(base_model=sys.argv[2], port=sys.argv[3]))
print(host.url, flush=True)
sys.stdin.read()
host.close()
"""


@pytest.fixture
def start(tiny, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    hosts = []

    def start():
        command = [sys.executable, "-c", _HOST, tmp_path, tiny, port]
        hosts.append(host := subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return host, Trainer(host.stdout.readline().strip(), (tmp_path / "token").read_text())

    yield start
    for host in hosts:
        host.communicate()


def until_step(trainer, job, step):
    while (now := trainer.job(job.id)).progress.stage != "sft" or now.progress.done < step:
        assert not now.over, now.message
        time.sleep(0.02)


def test_a_job_outlives_a_killed_host(start, tiny, tmp_path, store, version):
    examples = [tiny_model.example(number) for number in range(100, 103)]

    def right(version):
        engine = trainer.engine(SCHEME, version, LlmSettings(temperature=0, max_tokens=40))
        codings = list(engine.code([each.paper for each in examples], SCHEME))
        assert all(0.5 < coding.fields["animal"].scores[0].score < 1 for coding in codings)
        return answers_of(codings) == {e.paper.id: {"animal": list(e.fields["animal"].yes)} for e in examples}

    def worker():
        return psutil.Process(json.loads((tmp_path / "runs" / job.id / "worker-0.pid").read_bytes())[0])

    host, trainer = start()
    job = trainer.submit(tiny_model.snapshot(), tiny_model.recipe(tiny, sft={"checkpoint_steps": 40}))
    until_step(trainer, job, 42)
    orphan = worker()
    host.kill()
    with pytest.raises(HostAwayError):
        trainer.wait(job.id, store, patience=0)

    _, trainer = start()
    seen = []
    new = trainer.wait(job.id, store, lambda now: seen.append(now.progress))
    assert not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE
    assert min(each.done for each in seen if each.stage == "sft" and each.total) >= 40
    assert (new.card.training["sft_steps"], new.card.training["rl_steps"]) == (96, 2)
    assert right(new) and right(version)
