"""The language model, its training, and the decisions that it doubts."""

from flask import g

from tagwright.language_models.connecting import OFFERS, example_url
from tagwright.language_models.overview import llm_status
from tagwright.language_models.second_look import second_look as contradicted
from tagwright.retraining import card_text, versions
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace


@page("/models", Stage.SET_UP, "Models", order=40)
def models() -> str:
    return render(
        "models.html",
        models=versions.overview(workspace(), g.review),
        card_text=card_text,
        llm=llm_status(workspace().db, workspace().config, workspace().engines.language.log),
        offers={name: (offer, example_url(name)) for name, offer in OFFERS.items()},
    )


@page("/second-look", Stage.SET_UP)
def second_look() -> str:
    return render("second_look.html", found=contradicted(workspace(), g.review))
