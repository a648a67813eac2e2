"""A review on a Zotero (stand-in or real), with a scripted engine and a clock that tests move."""

import itertools
import json

from tagwright.config import Config, ReviewSettings, save_table
from tagwright.domain.review import CollectionSource
from tagwright.engines.base import Choice
from tagwright.engines.choice import Engines
from tagwright.exports.exporting import export_review
from tagwright.exports.methods_report import gather
from tagwright.home import Home
from tagwright.imports import importing
from tagwright.reviews import manage
from tagwright.reviews.actions import Action, act
from tagwright.reviews.change_scheme import change_scheme
from tagwright.reviews.views.counts import distribution
from tagwright.reviews.views.paper import paper_view
from tagwright.reviews.views.status import review_status
from tagwright.reviews.views.tallies import count_all
from tagwright.store import holds, papers, reviews, verdicts
from tagwright.store.states import load
from tagwright.sync import learn, run
from tagwright.upkeep import backups
from tagwright.workspace import Workspace
from tagwright_connector.items import Library
from tagwright_connector.settings import ZoteroSettings
from tagwright_core.engines.base import Coding, Failure, FieldResult, LabelScore
from tagwright_core.quotes import evidence_at
from tagwright_core.scheme_files import scheme_from_data

FIELDS = {
    "design": {"kind": "single", "labels": ["RCT", "cohort", "survey"]},
    "outcome": {"kind": "multi", "labels": ["pain", "sleep", "mood"], "none_applies": True},
    "country": {"kind": "open"},
    "arms": {
        "kind": "records",
        "fields": {"name": {"kind": "open"}, "role": {"kind": "single", "labels": ["active", "control"]}},
    },
}


def scheme_with(**fields):
    """The usual scheme with these fields changed, added, or with None left out."""
    return scheme_from_data({"fields": {name: each for name, each in (FIELDS | fields).items() if each}}, "trials")


SCHEME = scheme_with()
USUAL = {"design": {"RCT": 0.9}, "outcome": {"pain": 0.8, "sleep": 0.7, "mood": 0.2}}
SUGGESTED = {"? design: RCT", "? outcome: pain", "? outcome: sleep"}
WAITING, CHECKED, ATTENTION = "❓ trials", "✅ trials", "⚠️ trials"
_numbers = itertools.count(1)


class ScriptedEngine:
    """Gives every paper `scores`, quoting the start of its last section. `by_title` overrides that:
    with other scores, a message (a Failure) or an exception."""

    def __init__(self):
        self.scores = USUAL
        self.by_title = {}
        self.examples = []
        self.coded = []
        self.quote_from = 0  # the character at which quotes begin

    def code(self, papers, scheme, fields=None, examples=()):
        self.examples = list(examples)
        for paper in papers:
            scores = self.by_title.get(paper.title, self.scores)
            if isinstance(scores, Exception):
                raise scores
            if isinstance(scores, str):
                yield Failure(paper.id, scores)
                continue
            self.coded.append(paper)
            evidence = tuple(
                evidence_at(paper, part, self.quote_from, min(60, len(part.text))) for part in paper.parts()[-1:]
            )
            results = {field.name: _result(scores.get(field.name, {}), evidence) for field in scheme.fields}
            yield Coding(paper.id, "scripted", results)


def _result(scores, evidence):
    ranked = sorted(scores.items(), key=lambda entry: -entry[1])
    labelled = tuple(LabelScore(name, score, evidence, f"Because of {name}.") for name, score in ranked if name)
    answer = tuple(each.label for each in labelled if each.score > 0.5)
    return FieldResult(labelled, answer, none_score=scores.get(None, 0.0), evidence=evidence)


class ScriptedEngines(Engines):
    def __init__(self, home, config, engine):
        super().__init__(home, config)
        self.engine = engine

    def choices(self, review):
        return [Choice(self.engine, repr(self.engine.scores))]

    def prepare(self, review, paper):
        pass


class Lab:
    def __init__(self, zotero, folder, scheme=SCHEME, group=None, beside=None, name="trials", **review_settings):
        """With `beside`, this is a second Tagwright on that lab's collection, begun a minute later."""
        self.zotero = zotero
        self.collection = (
            beside.collection if beside else zotero.create_collection(f"Included {next(_numbers)}", group=group)
        )
        self.time = beside.time + 60 if beside else 1_800_000_000.0
        self.engine = ScriptedEngine()
        self.home = Home(folder)
        self.home.save_secret("zotero_key", zotero.key)
        api = "web" if getattr(zotero, "flavour", None) == "web" else "local"
        self.config = Config(
            zotero=ZoteroSettings(api=api, url=zotero.api_url),
            reviews=ReviewSettings(**{"held_out_share": 0, **review_settings}),
        )
        # Commands read the file, and would otherwise use Zotero's default address and hold papers out at random.
        save_table(self.home.config, "zotero", self.config.zotero)
        save_table(self.home.config, "reviews", self.config.reviews)
        self.workspace = None
        self.restart()
        library = Library("group", group) if group else Library()
        source = CollectionSource(library=library, collection_key=self.collection, path="Included")
        draft = manage.draft_review(self.workspace, name, source, scheme)
        self.review_id = reviews.add(self.workspace.db, draft, self.time).id

    def restart(self):
        """As a new process would: nothing but the state folder carries over."""
        self.close()
        self.workspace = Workspace(self.home, self.config, now=lambda: self.time)
        self.workspace.engines = ScriptedEngines(self.home, self.config, self.engine)

    def close(self):
        if self.workspace:
            self.workspace.close()

    @property
    def review(self):
        return reviews.get(self.workspace.db, self.review_id)

    def add_paper(self, title=None, **fields):
        fields.setdefault("abstract", "Adults were randomised to exercise or rest.")
        return self.zotero.add_paper(self.collection, title or f"Paper {next(_numbers)}", **fields)

    def coded_paper(self, **fields):
        key = self.add_paper(**fields)
        self.sync()
        return key

    def sync(self, refresh=False):
        report = run.sync(self.workspace, self.review, refresh)
        assert not report.problem
        return report

    def edit(self, key, add=(), remove=()):
        """A person edits tags, and a pass follows."""
        for tag in remove:
            self.zotero.remove_tag(key, tag)
        for tag in add:
            self.zotero.add_tag(key, tag)
        return self.sync()

    def paper(self, key):
        return papers.find(self.workspace.db, self.review_id, key)

    def verdicts(self, key):
        """The whole history, as (field, label, decision)."""
        return [(v.field_id, v.label, v.decision) for v in verdicts.of_paper(self.workspace.db, self.paper(key).id)]

    def judgement(self, key, field):
        return load(self.workspace.db, self.review, self.paper(key).id).judgement(self.review.scheme.field(field))

    def examples(self):
        """What engines would learn from, by the papers' keys."""
        found = learn.examples(self.workspace.db, self.review)
        return {papers.get(self.workspace.db, int(each.paper.id)).key: each.fields for each in found}

    def act(self, key, kind, **action):
        act(self.workspace.db, self.paper(key).id, Action(kind=kind, **action))

    def view(self, key, field=None):
        view = paper_view(self.workspace.db, self.paper(key).id)
        return next(each for each in view.fields if each.name == field) if field else view

    def export(self, name="export.jsonl"):
        """The long export's lines. Its file is beside the state folder."""
        path = self.home.folder.with_name(name)
        export_review(self.workspace.db, self.review, path, replace=True)
        return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]

    def bring(self, text=None, name="import.csv"):
        """Imports the CSV text or, without any, the file of that name beside the state folder."""
        path = self.home.folder.with_name(name)
        if text:
            path.write_text(text, encoding="utf-8")
        return importing.carry_out(self.workspace, importing.plan_files(self.workspace, self.review, [path]))

    def apply(self, scheme):
        outcome = change_scheme(self.workspace, self.review, scheme)
        self.sync()
        return outcome

    def counts(self, facet):
        """For each label on the Labels page, its papers from people and from a machine."""
        count_all(self.workspace.db)
        found = distribution(self.workspace.db, self.review, facet).labels
        return {each.name: (each.people, each.machine) for each in found if each.people or each.machine}

    def status(self):
        return review_status(self.workspace, self.review)

    def facts(self):
        return gather(self.workspace.db, self.review, self.workspace.engines.language.log)

    def restore(self, backup):
        self.close()
        backups.restore(self.home, backup)
        self.restart()

    def note(self, key):
        (note,) = self.zotero.notes(key)
        return note["html"]

    def holds(self):
        return holds.of_review(self.workspace.db, self.review_id)

    def decide(self, outcome):
        (hold,) = self.holds()
        manage.decide_hold(self.workspace.db, hold.id, outcome)
        return self.sync()
