"""A new engine is one class and one line in the registry."""

from support.animals import Guesser
from support.commands import as_json
from tagwright.engines import choice
from tagwright.engines.base import Choice


class KeywordEngines:
    def __init__(self, home, config):
        pass

    def choice(self, review):
        return Choice(Guesser("keywords"), identity="keywords 1")

    def prepare(self, review, paper):
        pass

    def release(self):
        pass


def test_a_registered_engine_codes_papers_and_is_named_in_the_routes(llm_lab, monkeypatch):
    monkeypatch.setattr(choice, "REGISTRY", {"keywords": KeywordEngines, **choice.REGISTRY})
    llm_lab.restart()
    assert llm_lab.models(llm_lab.new_papers()) == ["keywords"]
    assert set(as_json("models")["routes"].values()) == {"keywords"}
