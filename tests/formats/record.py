"""Records what this release stores, for every later one to open. Run it once for each new database format:

    cd tests && python -m formats.record

The folders that it makes are never changed afterwards.
"""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from support.commands import tagwright
from support.lab import CHECKED, Lab
from support.stand_in import StandInZotero
from tagwright.reviews.actions import Action, act
from tagwright.store import models
from tagwright.store.database import MIGRATIONS
from tagwright_core.engines.llm.prompt import PROMPT_VERSION
from tagwright_core.files import file_hash
from tagwright_core.scheme_files import load_scheme
from tagwright_training.adapters import WEIGHTS, Card, outline

SCHEME = """\
name = "trials"

[fields.design]
kind = "single"
question = "What kind of study is it?"
labels = { RCT = "Chance decides who gets what.", cohort = "A group is followed.", survey = "People are asked once." }

[fields.outcome]
kind = "multi"
none_applies = true
labels = ["pain", "sleep", "mood"]

[fields.country]
kind = "open"

[fields.arms]
kind = "records"
fields.name = { kind = "open" }
fields.role = { kind = "single", labels = ["active", "control"] }
"""
CONFIG = '\n[service]\nnightly = "30 2 * * *"\n\n[reviews]\nthreshold = 0.5\n\n[training.recipe]\nmode = "sft"\n'


def work_on(lab, folder):
    titles = ("Checked", "Begun", "Untouched", "Imported", "Annotated")
    checked, begun, _, _, annotated = (lab.coded_paper(title=f"{title} paper on exercise") for title in titles)
    lab.edit(checked, add=["country: Côte d'Ivoire", CHECKED, "mine"], remove=["? outcome: sleep"])
    rows = [{"name": "exercise", "role": "active"}]
    act(lab.workspace.db, lab.paper(checked).id, Action(kind="rows", field="arms", rows=rows, coder="AB"))
    lab.edit(begun, add=["design: cohort", "outcome: (none)"])
    (note,) = lab.zotero.notes(annotated)
    lab.zotero.edit_note(note["key"], note["html"] + "<p>Ask the authors.</p>")
    sheet = "title,coder,design\nImported paper on exercise,AB,survey\nImported paper on exercise,CD,RCT\n"
    (folder / "sheet.csv").write_text(sheet)
    tagwright("import", folder / "sheet.csv", "--yes")
    tagwright("scheme", "synonym", "exercise", "physical activity", "--field", "arms/name")
    (folder / "scheme.toml").write_text(SCHEME.replace("cohort =", "longitudinal ="))
    tagwright("scheme", "apply", folder / "scheme.toml", "--rename", "design: cohort", "design: longitudinal", "--yes")
    lab.sync()


def promote_adapter(lab):
    store, scheme = lab.workspace.engines.language.adapters(lab.review), lab.review.scheme
    with store.staging() as staged:
        for name in WEIGHTS:
            (staged / name).write_text("stands in for weights")
        card = Card(
            created=datetime(2026, 1, 1, tzinfo=UTC),
            base_model=lab.config.training.resolved.base_model,
            scheme_name=scheme.name,
            scheme_version=scheme.version,
            scheme_outline=outline(scheme),
            prompt_version=PROMPT_VERSION,
            data_hash="0",
            recipe=lab.config.training.resolved.plan(),
            papers={"train": 2},
            shortened_papers=0,
            traces={"1": "evidence"},
            teacher=None,
            training={"sft_loss_late": 0.1},
            libraries={},
            seen=(),
            checksums={name: file_hash(staged / name) for name in WEIGHTS},
        )
        (staged / "card.json").write_text(card.model_dump_json())
        models.record(lab.workspace.db, lab.review_id, "promote", store.add(staged).id, lab.time)


def record(folder, target):
    os.environ["TAGWRIGHT_HOME"] = str(folder / "home")
    (folder / "scheme.toml").write_text(SCHEME)
    with StandInZotero(folder / "zotero") as zotero:
        lab = Lab(zotero, folder / "home", load_scheme(str(folder / "scheme.toml")))
        work_on(lab, folder)
        promote_adapter(lab)
        tagwright("export", folder / "export.jsonl")
        lab.close()
    target.mkdir()
    with closing(sqlite3.connect(lab.home.database)) as db:
        dump = [*db.iterdump(), f"PRAGMA user_version = {len(MIGRATIONS)};", "PRAGMA journal_mode = WAL;\n"]
    (target / "tagwright.sql").write_text("\n".join(dump), encoding="utf-8")
    (target / "zotero.json").write_text(json.dumps(asdict(zotero.database.libraries[None]), indent=1))
    (target / "config.toml").write_text(CONFIG.lstrip())
    shutil.copytree(lab.home.models, target / "models")
    for name in ("scheme.toml", "export.jsonl"):
        shutil.copy(folder / name, target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        record(Path(name), Path(__file__).with_name(str(len(MIGRATIONS))))
