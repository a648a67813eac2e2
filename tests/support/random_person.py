"""A person who edits tags at random, and the promises that must hold whatever else happens."""

from collections import defaultdict

from support.lab import CHECKED
from tagwright.store import verdicts

LABELS = {"design": ["RCT", "cohort", "survey"], "outcome": ["pain", "sleep", "mood"], "country": ["Peru", "Fiji"]}


class Person:
    """Edits tags, and keeps their own record of what they did, against which the store is checked."""

    def __init__(self, zotero, keys, chance, in_hand=100):
        self.zotero, self.keys, self.chance, self.in_hand = zotero, list(keys), chance, in_hand
        self.own = defaultdict(set)  # typed by the person and not deleted since
        self.affirmed, self.denied = defaultdict(set), defaultdict(set)  # at any time
        self.rejected = defaultdict(set)  # suggestions that the person deleted and has not touched since
        self.ever_checked = set()

    def act(self):
        key = self.chance.choice(self.keys[-self.in_hand :])
        tags = sorted(self.zotero.tags(key))
        suggestions = [tag for tag in tags if tag.startswith("? ")]
        labels = [tag for tag in tags if ": " in tag and tag not in suggestions]
        field = self.chance.choice(list(LABELS))
        move = self.chance.choice(["accept", "reject", "type", "withdraw", "check", "note", "put back"])
        if move in ("accept", "reject") and suggestions:
            tag = self.chance.choice(suggestions)
            self.remove(key, tag)
            if move == "accept":
                self.add(key, tag[2:])
        elif move == "type":
            self.add(key, f"{field}: {self.chance.choice(LABELS[field])}")
        elif move == "withdraw" and labels:
            self.remove(key, self.chance.choice(labels))
        elif move == "check" and CHECKED in tags:
            self.zotero.remove_tag(key, CHECKED)
        elif move == "check":
            self.zotero.add_tag(key, CHECKED)
            self.ever_checked.add(key)
            self.affirmed[key] |= {tag[2:] for tag in suggestions}
        elif move == "put back" and self.denied[key] and CHECKED not in tags:
            tag = self.chance.choice(sorted(self.denied[key]))
            self.zotero.add_tag(key, f"? {tag}")
            self.rejected[key].discard(tag)
        elif move == "note":
            self.add(key, f"unrelated {self.chance.randrange(5)}")
        if CHECKED in self.zotero.tags(key):
            # The service sees only the outcome of several edits, in which the ✅ is on all that is there.
            self.affirmed[key] |= {tag[2:] for tag in self.zotero.tags(key) if tag.startswith("? ")}

    def act_on_old_view(self, key, seen):
        """On a device that showed the tags `seen`, and syncs only now."""
        suggestions = sorted(tag for tag in seen if tag.startswith("? "))
        move = self.chance.choice(["accept", "reject", "check"])
        if move == "check" and CHECKED not in seen:
            self.zotero.add_tag(key, CHECKED)
            self.ever_checked.add(key)
            # What the other person put back meanwhile is their word, not the service's.
            self.affirmed[key] |= {tag[2:] for tag in suggestions} | self.denied[key]
        elif move != "check" and suggestions:
            if (tag := self.chance.choice(suggestions)) in self.zotero.tags(key):
                self.remove(key, tag)
            if move == "accept":
                self.add(key, tag[2:])

    def add(self, key, tag):
        if tag not in self.zotero.tags(key):
            self.zotero.add_tag(key, tag)
            self.added(key, tag)

    def remove(self, key, tag):
        self.zotero.remove_tag(key, tag)
        self.removed(key, tag)

    def added(self, key, tag):
        # Retyping a label that was deleted since the last pass is no edit that the service can see.
        if key not in self.ever_checked or tag not in self.denied[key]:
            self.own[key].add(tag)
        self.affirmed[key].add(tag)
        self.rejected[key].discard(tag)

    def removed(self, key, tag):
        self.own[key].discard(tag)
        if tag.startswith("? ") and tag[2:] not in self.denied[key] | self.affirmed[key]:
            self.rejected[key].add(tag[2:])
        self.denied[key].add(tag.removeprefix("? "))


def broken_promises(lab, person):
    for key in person.keys:
        for tag in person.own[key] - lab.zotero.tags(key):
            yield f"{key}: the person's tag “{tag}” was lost"
        if len(lab.zotero.notes(key)) > 1:
            yield f"{key}: the note was doubled"
        for verdict in verdicts.of_paper(lab.workspace.db, lab.paper(key).id) if lab.paper(key) else []:
            tag = f"{verdict.field_id}: {verdict.label}"
            grounds = {
                "yes": tag in person.affirmed[key],
                "no": tag in person.denied[key],
                "withdrawn": tag in person.denied[key] or key in person.ever_checked,
            }
            if not grounds.get(verdict.decision, key in person.ever_checked):
                yield f"{key}: the verdict “{verdict.decision}” on “{tag}”, by {verdict.route}, was invented"
