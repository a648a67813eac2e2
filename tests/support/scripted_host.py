"""A host whose adapters hold no weights, and answer as the test says."""

from datetime import UTC, datetime

from support.animals import Guesser, truth
from tagwright.store import models
from tagwright_core.engines.llm.prompt import PROMPT_VERSION
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_training.adapters import WEIGHTS, Card, outline
from tagwright_training.errors import HostAwayError
from tagwright_training.host.messages import PROTOCOL, HostStatus, Job
from tagwright_training.snapshot import Snapshot

BASE = "Qwen/Qwen3-8B"
SETTINGS = """
[training]
host = "{url}"
min_papers = 3
min_new_papers = 2
validation_share = 0
gate = {{ min_papers = 4, resamples = 200 }}
"""


class ScriptedHost:
    def __init__(self):
        self.snapshots, self.reads, self.teachers = [], [], []
        self.engines = {None: Guesser("base", lambda paper: "macaque")}
        self.next_guess, self.card_changes = truth, {}
        self.away = False
        self.on_poll = lambda: None

    def status(self):
        if self.away:
            raise HostAwayError("The host cannot be reached.")
        return HostStatus(protocol=PROTOCOL, base_model=BASE, server="vllm", state="serving", adapters=[], jobs=[])

    def shorten(self, snapshot, recipe):
        self.status()
        return Snapshot.build(snapshot.scheme, snapshot.entries("train", "validation"))

    def submit(self, snapshot, recipe, teacher):
        self.status()
        self.snapshots.append(snapshot)
        self.teachers.append(teacher)
        return Job(id=str(len(self.snapshots) - 1), state="queued", submitted=0, teacher="")

    def job(self, job_id):
        self.on_poll()
        self.status()
        return Job(id=job_id, state="finished", submitted=0, teacher="", version_id=job_id)

    def cancel(self, job_id):
        self.cancelled = job_id
        return Job(id=job_id, state="cancelled", submitted=0, teacher="")

    def fetch(self, job_id, store):
        snapshot = self.snapshots[int(job_id)]
        with store.staging() as staged:
            for name in WEIGHTS:
                (staged / name).write_text(job_id)
            card = Card(
                created=datetime.now(UTC),
                base_model=BASE,
                scheme_name=snapshot.scheme.name,
                scheme_version=snapshot.scheme.version,
                scheme_outline=outline(snapshot.scheme),
                prompt_version=PROMPT_VERSION,
                data_hash=snapshot.hash,
                papers={"train": len(snapshot.entries("train"))},
                shortened_papers=0,
                teacher=None,
                seen=tuple(mark for entry in snapshot.entries("train") for mark in entry.fingerprints),
                checksums={name: file_hash(staged / name) for name in WEIGHTS},
                **{name: {} for name in ("recipe", "traces", "training", "libraries")},
            )
            (staged / "card.json").write_text(card.model_copy(update=self.card_changes).model_dump_json())
            version = store.add(staged)
        self.engines[version.id] = Guesser(version.id, self.next_guess)
        return version

    def engine(self, scheme, version, settings):
        return self.engines[version and version.id]

    def read(self, path):
        self.status()
        self.reads.append(path)
        return Paper(path.stem, "Read on the host", "An abstract.")


def current(lab):
    return models.promotions(lab.workspace.db, lab.review_id).current
