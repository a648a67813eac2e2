"""A screening review of invented records, worked through the API. Those about naps are the relevant ones."""

import random

from support.api import Api
from tagwright.home import Home
from tagwright.screening.ranking import Rankings
from tagwright.store import reviews
from tagwright.workspace import Workspace

CRITERIA = "Trials of naps for nurses on night shifts"
_WORDS = ["soil", "voters", "compilers", "poems", "tariffs", "glaciers", "fungi", "bridges", "lasers", "moths"]


def invented(number, relevant=False):
    """A title and an abstract, the same for the same number."""
    words = random.Random(number).choices(_WORDS, k=12)
    topic = "Naps for nurses on night shifts" if relevant else " ".join(words[:4]).capitalize()
    return f"{topic}, part {number} of {number * 7919}", f"{topic}. We studied {' and '.join(words[4:])}."


def ris(numbers, relevant=(), source="", more=lambda number: ""):
    entries = (
        f"TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nAU  - Author{number}, A.\nPY  - 2020\n"
        f"DO  - 10.5555/{number}\n{f'DB  - {source}' if source else ''}\n{more(number)}\nER  - \n"
        for number in numbers
        for title, abstract in [invented(number, number in relevant)]
    )
    return "\n".join(entries)


class Screen:
    """Its ranking is by words alone, and is brought up to date when a test says so."""

    def __init__(self, workspace, **start):
        self.open(workspace if isinstance(workspace, Workspace) else Workspace(Home(workspace)))
        self.id = self.api.post("/screenings", **{"name": "naps", "criteria": CRITERIA, **start})["id"]
        self.path = f"/reviews/{self.id}/screening"

    def open(self, workspace):
        self.workspace, self.db = workspace, workspace.db
        self.api, self.rankings = Api(self), Rankings(workspace)

    @property
    def review(self):
        return reviews.get(self.db, self.id)

    def bring(self, text, name="search.ris", **options):
        found = self.api.post(f"{self.path}/searches", upload=self.api.upload(name, text), **options)
        self.rank()
        return found

    def rank(self):
        return self.rankings.keep_up(self.review)

    def next(self, **request):
        return self.api.post(f"{self.path}/next", **request)["record"]

    def record(self, key):
        (line,) = self.api.get(f"/reviews/{self.id}/papers?key={key}")["papers"]
        return self.api.get(f"/records/{line['id']}")["record"]

    def decide(self, record, decision=None, status=200, **more):
        decision = decision or ("include" if record["title"].startswith("Naps") else "exclude")
        path = f"/records/{record['id']}/decisions"
        return self.api.post(path, status, decision=decision, seen=record["seen"], **more)

    def work(self, most=10**6):
        """Screens rightly until stopping is advised, and gives the records in order."""
        seen, turn = [], self.api.post(f"{self.path}/next")
        while len(seen) < most and turn["record"] and not turn["screening"]["advice"]["stop"]:
            seen.append(turn["record"])
            turn = self.decide(turn["record"])
        return seen

    def summary(self):
        return self.api.get(self.path)

    def flow(self):
        return self.api.get(f"/reviews/{self.id}/flow")
