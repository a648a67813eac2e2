"""A review of the tiny model's task, with the service's own choice of engines and a quick engine that is scripted."""

from support import tiny_model
from support.lab import Lab
from tagwright.config import load_config
from tagwright.engines.choice import Engines
from tagwright.store import codings, trainings
from tagwright.web.scheduler import Service
from tagwright_core.engines.base import Coding, FieldResult, LabelScore

DAY = 86_400


def truth(paper):
    return next(animal for animal in tiny_model.ANIMALS if animal in paper.abstract)


class Guesser:
    """Gives every field that it is asked the label `guess(paper)`."""

    def __init__(self, name, guess=lambda paper: "mouse", **extras):
        self.name, self.guess, self.extras = name, guess, extras
        self.asked, self.examples = [], []

    def code(self, papers, scheme, fields=None, examples=()):
        self.examples = list(examples)
        for paper in papers:
            self.asked.append(paper.id)
            result = FieldResult((LabelScore(self.guess(paper), 0.9),), (self.guess(paper),))
            results = {field.name: result for field in (scheme.fields if fields is None else fields)}
            yield Coding(paper.id, self.name, results, **self.extras)

    def prepare(self, paper, appendices):
        pass

    def release(self):
        pass


class AnimalLab(Lab):
    def __init__(self, zotero, folder, scheme=tiny_model.SCHEME):
        self.quick = Guesser("quick")
        self.count = 0
        super().__init__(zotero, folder, scheme)
        self.configure(afresh=True)

    def restart(self):
        super().restart()
        self.workspace.engines = Engines(self.home, self.config)
        self.workspace.engines.quick.engine = lambda review: self.quick
        self.service = Service(self.workspace)

    def configure(self, text="", afresh=False):
        """Adds to config.toml, which commands read too, and restarts with it."""
        path = self.home.config
        zotero = f'[zotero]\napi = "{self.config.zotero.api}"\nurl = "{self.zotero.api_url}"\n'
        base = f"{zotero}[reviews]\nheld_out_share = 0\nbulk_limit = 1000\n"
        path.write_text((base if afresh else path.read_text()) + text)
        self.config = load_config(path)
        self.restart()

    def new_papers(self, count=1, **fields):
        numbers = range(self.count, self.count + count)
        self.count += count
        keys = [self.add_paper(f"Study {n}", **{"abstract": tiny_model.abstract(n), **fields}) for n in numbers]
        self.service.exchange_all()
        self.service.code_all()
        self.service.exchange_all()
        return keys

    def checked_papers(self, count, held_out=False, **fields):
        """A person gives each its right label, as a tag."""
        keys = self.new_papers(count, **fields)
        for key in keys:
            paper = self.paper(key)
            self.workspace.db.update("papers", paper.id, held_out=held_out)
            for field in self.review.scheme.fields:
                self.zotero.add_tag(key, f"{field.name}: {truth(codings.text(self.workspace.db, paper.id))}")
        self.sync()
        return keys

    def night(self, after=DAY):
        """What the service's threads do, one after the other."""
        self.time += after
        self.service.exchange_all()
        self.service.train_all()
        self.service.code_all()
        self.service.exchange_all()
        return trainings.latest(self.workspace.db, self.review_id)

    def coding(self, key):
        return codings.get(self.workspace.db, self.review, self.paper(key).coding_id).coding
