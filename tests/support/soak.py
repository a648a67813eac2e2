"""The real service in a process that is killed again and again, while two people edit tags and Zotero misbehaves."""

import contextlib
import logging
import multiprocessing
import random
import time
from collections import Counter

from support.lab import ATTENTION, CHECKED, WAITING, Lab, ScriptedEngine, ScriptedEngines
from support.random_person import LABELS, Person, broken_promises
from support.stand_in import StandInZotero
from tagwright.config import ServiceSettings
from tagwright.reviews import manage
from tagwright.web.scheduler import Service
from tagwright.workspace import Workspace

ROUND_SECONDS = 1800  # on the service's clock
IN_HAND = 8  # people work on the newest papers


def serve(home, config, clock, seed, largest_file, ready):
    logging.disable()
    chance, began = random.Random(seed), time.monotonic()
    config = config.model_copy(update={"service": ServiceSettings(poll_seconds=0.02, quiet_seconds=0, nightly="")})
    workspace, engine = Workspace(home, config, now=lambda: clock + time.monotonic() - began), ScriptedEngine()
    engine.scores = {field: {name: chance.random() for name in names} for field, names in LABELS.items()}
    workspace.engines = ScriptedEngines(home, config, engine)
    if largest_file is not None:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    service = Service(workspace)
    service.hurry(1, refresh=chance.random() < 0.5)
    service.start()
    ready.send(True)
    time.sleep(600)


class Soak:
    def __init__(self, zotero, folder, seed):
        self.zotero, self.chance = zotero, random.Random(seed)
        self.scripted = isinstance(zotero, StandInZotero)
        self.lab = Lab(zotero, folder, group=zotero.create_group(f"Soak {seed}"), bulk_limit=4)
        self.person = Person(zotero, [], self.chance, IN_HAND)
        self.arriving = []
        self.late = []  # the second person's edits: when each arrives, and what they saw
        self.happened, self.broken = Counter(), set()
        method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
        self._processes = multiprocessing.get_context(method)
        self._processes.set_forkserver_preload(["tagwright.web.scheduler", "apscheduler.triggers.cron"])

    def run(self, kills, event_every=8):
        events = [self.merge, self.rename_everywhere, self.trash_collection, self.delete_everywhere]
        events += [self.restore_backup] * self.scripted
        self.add_papers(4)
        for number in range(1, kills + 1):
            if number % 3 == 0:
                self.arriving.append(self.lab.add_paper())
            if number % event_every == 0:
                event = events[number // event_every % len(events)]
                self.happened[event.__name__.replace("_", " ")] += 1
                event()
            self.round()
            self.take_up_arrivals()
            self.check()
            if self.chance.random() < 0.3:
                self.decide_holds()
        self.deliver_late_edits(all_of_them=True)
        return self.outcome()

    def add_papers(self, count):
        self.arriving += [self.lab.add_paper() for _ in range(count)]
        self.settle()
        self.take_up_arrivals()

    def take_up_arrivals(self):
        """A label typed before the service has seen its paper is only offered for adoption."""
        self.person.keys += filter(self.lab.paper, self.arriving)
        self.arriving = [key for key in self.arriving if key not in self.person.keys]

    def round(self, people=True):
        """One life of the service."""
        self.lab.time += ROUND_SECONDS
        troubles = (
            ["none", "none", "full disk", "restart"] if self.scripted else ["none"] * 12 + ["full disk", "restart"]
        )
        troubles += ["lost reply", "412", "429", "503", "kill before a write", "kill after a write"] * self.scripted
        trouble = self.chance.choice(troubles)
        heard, ready = self._processes.Pipe(duplex=False)
        largest_file = self.chance.randrange(200_000) if trouble == "full disk" else None
        arguments = self.lab.home, self.lab.config, self.lab.time, self.chance.random(), largest_file, ready
        service = self._processes.Process(target=serve, args=arguments)
        service.start()
        try:
            self._set_up(trouble, service)
            assert heard.poll(120), "the service did not start"
            for _ in range(self.chance.randint(1, 6)):
                time.sleep(self.chance.uniform(0, 0.15 if self.scripted else 0.5))
                if people:
                    self._someone_acts()
            if trouble == "restart":
                self._restart_zotero()
            time.sleep(self.chance.uniform(0, 0.1))
        finally:
            service.kill()
            service.join()
        if self.scripted:
            self.zotero.clear_faults()
        self.happened.update(["kills", *[trouble] * (trouble in ("full disk", "restart"))])

    def _set_up(self, trouble, service):
        """Faults count only once a request has met them."""

        def met(reply=None):
            self.happened[trouble] += 1
            if trouble.startswith("kill"):
                service.kill()
            return None if trouble == "lost reply" else reply

        if trouble in ("lost reply", "kill after a write"):
            self.zotero.faults.add("after", met, 1, "write", "")
        elif trouble == "kill before a write":
            self.zotero.before_write(met)
        elif trouble.isdigit():
            self.zotero.before_write(met)
            self.zotero.fail_next(int(trouble), {"Retry-After": "0"} if trouble != "412" else {}, method="write")

    def _restart_zotero(self):
        if self.scripted:
            self.zotero.stop()
            time.sleep(0.1)
            self.zotero.start()
        else:
            self.zotero.restart()
        time.sleep(0.1)

    def _someone_acts(self):
        with self.zotero.lock if self.scripted else contextlib.nullcontext():
            self.person.act()
            self.happened["edits"] += 1
            if self.chance.random() < 0.2:
                key = self.chance.choice(self.person.keys[-IN_HAND:])
                self.late.append((self.lab.time + self.chance.uniform(2, 12) * 3600, key, self.zotero.tags(key)))
            self.deliver_late_edits()

    def deliver_late_edits(self, all_of_them=False):
        """Zotero's sync merges tag by tag, so an edit made on an old view arrives as additions and removals."""
        for entry in [entry for entry in self.late if all_of_them or entry[0] <= self.lab.time]:
            self.late.remove(entry)
            self.person.act_on_old_view(*entry[1:])
            self.happened["late edits"] += 1

    def merge(self):
        duplicate, kept = self.lab.add_paper(), self.chance.choice(self.person.keys)
        self.settle()
        self.zotero.merge(kept, [duplicate])
        self.round(people=False)
        self.settle()

    def rename_everywhere(self):
        self._everywhere(accepts=True)

    def delete_everywhere(self):
        self._everywhere(accepts=False)

    def _everywhere(self, accepts):
        self.add_papers(4)
        suggestion = "? outcome: pain"
        for key in self.person.keys:
            if suggestion in self.zotero.tags(key):
                self.person.removed(key, suggestion)
                if accepts:
                    self.person.added(key, suggestion[2:])
        if accepts:
            self.zotero.rename_tag_everywhere(suggestion, suggestion[2:])
        else:
            self.zotero.delete_tag_everywhere(suggestion)

    def trash_collection(self):
        self.zotero.trash_collection(self.lab.collection)
        self.round()
        self.zotero.restore_collection(self.lab.collection)

    def restore_backup(self):
        """Zotero itself forgets the edits since the backup. Dismissing the hold must bring the labels back."""
        self.settle()
        backup = self.zotero.backup()
        self.round()
        self.settle()
        self.zotero.restore_backup(backup)
        for key, own in self.person.own.items():
            own -= {tag for tag in own - self.zotero.tags(key) if ": " not in tag}
        self.round(people=False)
        self.settle()

    def decide_holds(self):
        for hold in self.lab.holds():
            manage.decide_hold(self.lab.workspace.db, hold.id, "dismissed" if hold.kind == "restore" else "checked")
            self.happened[f"held: {hold.kind}"] += hold.outcome is None

    def settle(self):
        """Undisturbed passes, until one has nothing to do. False if none comes."""
        self.lab.time += ROUND_SECONDS
        for _ in range(6):
            self.decide_holds()
            if not self.lab.sync().summary() and not self.lab.holds():
                return True
            self.lab.time += 6 * 3600  # past any back-off
        return False

    def check(self):
        self.broken |= set(broken_promises(self.lab, self.person))

    def outcome(self):
        if not self.settle():
            self.broken.add("it did not converge")
        self.check()
        rejections = Counter()
        for key in self.person.keys:
            tags = self.zotero.tags(key)
            standing = {f"{field}: {label}": decision for field, label, decision in self.lab.verdicts(key)}
            if len(self.zotero.notes(key)) != 1 or len(tags & {WAITING, CHECKED, ATTENTION}) != 1:
                self.broken.add(f"{key} has not one note and one status")
            for tag in {tag for tag, decision in standing.items() if decision == "yes"} - tags:
                self.broken.add(f"{key}: the verdict “{tag}” has no tag")
            for tag in self.person.own[key]:
                if ": " in tag and standing.get(tag) != "yes":
                    self.broken.add(f"{key}: the label “{tag}” has no verdict")
            for tag in self.person.rejected[key]:
                shown = f"? {tag}" in tags
                rejections["recorded" if tag in standing else "suggested again" if shown else "not recorded"] += 1
        verdicts = self.lab.workspace.db.execute("SELECT count(*) FROM verdicts").fetchone()[0]
        counts = {"papers": len(self.person.keys), "verdicts": verdicts, **dict(sorted(self.happened.items()))}
        return {**counts, "rejections": dict(rejections), "broken": sorted(self.broken)}
