"""A review whose language model is a provider's stand-in, connected as a user would."""

import json
import re

from support import tiny_model
from support.animals import AnimalLab
from support.commands import as_json
from tagwright_core.scheme import Scheme


def scheme(**definitions):
    """Two fields that both ask for the animal. A keyword gives one of them another question."""
    labels = [{"name": name} for name in tiny_model.ANIMALS]
    fields = [
        {"name": n, "kind": "single", "labels": labels, "question": definitions.get(n, "")} for n in ("animal", "fed")
    ]
    return Scheme.model_validate({"name": "Two", "fields": fields})


def asked_fields(prompt):
    return re.findall(r'^"(\w+)" \(one label', prompt, re.M)


def right_reply(prompt, p=0.95):
    """Names the animal of the paper's abstract in every field that is asked."""
    if "<paper>" not in prompt.rpartition("blocks.")[2]:
        return "OK"
    abstract = prompt.rpartition("## Abstract\n")[2].removesuffix("\n</paper>")
    animal = next((each for each in tiny_model.ANIMALS if each in abstract), "mouse")
    lines = "\n".join(f'"{abstract[:60]}" It says so. (p={p}) [{name}: {animal}]' for name in asked_fields(prompt))
    return f"<evidence>\n{lines}\n</evidence><answer>{json.dumps(dict.fromkeys(asked_fields(prompt), animal))}</answer>"


class ConnectedLab(AnimalLab):
    def __init__(self, zotero, folder):
        super().__init__(zotero, folder, scheme())
        self.quick.guess = lambda paper: "macaque"

    def connect(self, server, *options):
        """By the command, beside the running service."""
        arguments = ["--provider", server.provider or "other", "--url", server.url, "--model", server.model]
        found = as_json("llm", "connect", *arguments, "--yes", "--key-stdin", *options, answers=server.key or "")
        self.service.exchange_all()
        return found

    def work(self, after=0):
        self.time += after
        self.service.exchange_all()
        self.service.code_all()
        self.service.exchange_all()

    def models(self, keys):
        return [self.coding(key).model.removeprefix("llm: ") for key in keys]
