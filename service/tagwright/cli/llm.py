"""`llm`: connecting a language model, its cost, and its second look."""

import os
import sys
from typing import TYPE_CHECKING, Any

import click

from tagwright.cli.common import (
    ask,
    go_ahead,
    json_option,
    open_workspace,
    print_json,
    progress_bar,
    review_option,
    say,
    warn,
    yes_option,
)
from tagwright.wording import counted, percent
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.review import Review
    from tagwright.language_models.connecting import Destination, Wanted
    from tagwright.workspace import Workspace

# The names of `connecting.OFFERS`, which takes too long to import for --help.
PROVIDERS = "ollama lmstudio llamacpp host openai anthropic gemini azure openrouter vllm other"
_MOST_LISTED = 20
_DOLLARS = click.FloatRange(0, 1e9)


@click.group()
def llm() -> None:
    """Connect a language model, which suggests well from the first paper."""


@llm.command()
@click.option("--provider", type=click.Choice(PROVIDERS.split(), case_sensitive=False))
@click.option("--url", help="The server's address, if it is not the provider's usual one.")
@click.option("--model", help="As the server names it; on Azure, the deployment.")
@click.option("--key-stdin", is_flag=True, help="Read the API key, or the host's token, from standard input.")
@click.option("--context-size", type=int, metavar="TOKENS", help="By default what the server or the price list says.")
@click.option("--cap", "spending_cap", type=_DOLLARS, metavar="DOLLARS", help="By default twice the estimate.")
@click.option("--no-cap", is_flag=True, help="Spend without a limit.")
@click.option("--input-price", type=_DOLLARS, metavar="DOLLARS", help="For a million tokens, if no price is listed.")
@click.option("--output-price", type=_DOLLARS, metavar="DOLLARS", help="The same, for the reply.")
@review_option
@yes_option
@json_option
def connect(review_name: str | None, key_stdin: bool, no_cap: bool, yes: bool, as_json: bool, **given: Any) -> None:
    """Choose a model, try it on one paper, and use it. Asks for what the options leave open.

    The key is also taken from TAGWRIGHT_LLM_KEY or the provider's own variable, such as OPENAI_API_KEY.
    """
    from tagwright.store import reviews

    if no_cap and given["spending_cap"] is not None:
        raise TagwrightError("Give either --cap or --no-cap.")
    workspace = open_workspace()
    every = reviews.select(workspace.db, review_name) if review_name else reviews.every(workspace.db)
    given["key"] = sys.stdin.readline() if key_stdin else None
    outcome = connect_step(workspace, every[-1] if every else None, given, no_cap, yes)
    if as_json:
        print_json(outcome)


def connect_step(
    workspace: "Workspace", review: "Review | None", given: dict[str, Any], no_cap: bool = False, yes: bool = False
) -> dict[str, Any]:
    """The dialogue of `llm connect`, which `init` shares. Nothing is stored unless it reaches its end."""
    from tagwright.language_models import connecting
    from tagwright.language_models.trial import try_model
    from tagwright_core.engines.llm.spending import dollars

    wanted, destination = _choose(workspace, {name: value for name, value in given.items() if value is not None}, yes)
    say(destination.statement, err=True)
    if destination.leaves_machine:
        go_ahead("Send one paper there as a trial?", yes)
    say("Trying it on one paper. On a laptop that can take a few minutes.", err=True)
    connection = connecting.checked(workspace.home, workspace.config, wanted)
    trial = try_model(workspace, connection, review)
    labels = (f"  {e.field}: {e.label} ({e.confidence:.0%})" + f" “{e.quote}”" * bool(e.quote) for e in trial.labels)
    say(
        "\n".join([trial.summary[0], *labels, *trial.summary[1:], *(f"Warning: {w}" for w in trial.warnings)]), err=True
    )
    cap, before = wanted.spending_cap, workspace.config.llm_server
    earlier_cap = before.spending_cap if before else None
    if cap is None and trial.suggested_cap is not None and not no_cap:
        cap = trial.suggested_cap if earlier_cap is None else earlier_cap
        if not yes:
            cap = float(ask("Pause at this many US dollars in all", "--cap", default=cap, type=_DOLLARS))
    if cap is None and earlier_cap is not None and not no_cap:
        warn(f"The spending cap of {dollars(earlier_cap)} will be removed, as this model has no price.")
    go_ahead(f"Use {trial.model}?", yes)
    queued, key_in = connecting.connect(workspace, connection.with_cap(cap))
    say(f"Connected {trial.model}{'' if cap is None else f', with a spending cap of {dollars(cap)}'}.", err=True)
    if key_in:
        say(f"The key is in {key_in}.", err=True)
    if queued:
        say(f"It codes {counted(queued, 'paper')} that nobody has begun at the next pass.", err=True)
    where = destination.model_dump(exclude={"models"})
    return {"provider": wanted.provider, "model": trial.model, **where, "spending_cap": cap, "trial": trial}


def _choose(workspace: "Workspace", given: dict[str, Any], yes: bool) -> tuple["Wanted", "Destination"]:
    from pydantic import ValidationError

    from tagwright.engines.keys import key_in_environment
    from tagwright.language_models import connecting
    from tagwright_core.engines.llm.providers import LOCAL, provider_at
    from tagwright_core.textfiles import explain

    if "provider" not in given and "url" in given:
        given["provider"] = provider_at(given["url"]) or "other"
    if asking := "provider" not in given:
        for number, offer in enumerate(connecting.OFFERS.values(), start=1):
            place = "hosted, paid" if offer.hosted else "on this machine, free" if offer in LOCAL else ""
            say(f"{number:>3}  {offer.title}{f' ({place})' * bool(place)}", err=True)
        chosen = ask("Where does the model run", "--provider", type=click.IntRange(1, len(connecting.OFFERS)))
        given["provider"] = list(connecting.OFFERS)[int(chosen) - 1]
    try:
        wanted, offer = connecting.Wanted(**given), connecting.OFFERS[given["provider"]]
    except ValidationError as error:
        raise TagwrightError(f"The options cannot be used: {explain(error.errors()[0])}.") from None
    if not wanted.url and (not offer.url or (asking and not offer.hosted)):
        example = "" if offer.url else f", such as {connecting.example_url(wanted.provider)}"
        known = workspace.config.training.host if wanted.provider == "host" else ""
        wanted.url = ask(f"Its address{example}", "--url", default=known or offer.url or None).strip()
    if not wanted.key and (wanted.provider == "host" or not key_in_environment()):
        wanted.key = os.environ.get(offer.key_variable, "").strip()
        needed = offer.hosted or wanted.provider == "host"
        if not wanted.key and not yes and (needed or (asking and wanted.provider in ("vllm", "other"))):
            question = "The host's token" if wanted.provider == "host" else "The API key"
            hint = f", from {offer.key_page}" if offer.key_page else ""
            options = {"hide_input": True, "default": "", "show_default": False}
            wanted.key = ask(f"{question}{hint} (Enter keeps the stored one, if any)", "--key-stdin", **options).strip()
    destination = connecting.look_up(workspace.home, workspace.config, wanted)
    if not wanted.model and wanted.provider != "host":
        wanted.model = _choose_model(destination, wanted.provider, yes)
        destination = connecting.look_up(workspace.home, workspace.config, wanted)
    return wanted, destination


def _choose_model(destination: "Destination", provider: str, yes: bool) -> str:
    from tagwright_core.engines.llm.spending import dollars

    models = destination.models[:_MOST_LISTED]
    if len(models) == 1:
        return models[0].name
    if not models and provider == "ollama":
        raise TagwrightError("Ollama has no model yet. Get one first, as with `ollama pull qwen3:8b`.")
    for number, each in enumerate(models, start=1):
        cost = f" (about {dollars(each.cost_per_paper)} a paper)" if each.cost_per_paper else ""
        say(f"{number:>3}  {each.name}{cost}", err=True)
    if yes:
        raise TagwrightError("Name the model with --model.")
    what = "The deployment's name" if provider == "azure" else "The model's number or name" if models else "The model"
    answer = ask(what, "--model").strip()
    return models[int(answer) - 1].name if answer.isdecimal() and 0 < int(answer) <= len(models) else answer


@llm.command()
@json_option
def status(as_json: bool) -> None:
    """Show the model, where text goes, and the tokens and money spent."""
    from tagwright.language_models.overview import llm_status
    from tagwright_core.engines.llm.spending import dollars

    workspace = open_workspace()
    found = llm_status(workspace.db, workspace.config, workspace.engines.language.log)
    if as_json:
        print_json(found)
        return
    say("\n".join([*found.summary, *(f"Problem: {problem}" for problem in found.problems)]))
    for each in found.usage:
        replies = f"{each.replies:,} {'reply' if each.replies == 1 else 'replies'}"
        cost = "" if each.cost is None else f", {dollars(each.cost)}"
        say(f"  {each.model}: {replies}, {each.input_tokens:,} tokens in and {each.output_tokens:,} out{cost}")
    if not found.connected:
        say("`tagwright llm connect` connects one.")


@llm.command()
@click.argument("dollars", type=_DOLLARS, required=False)
@click.option("--none", "remove", is_flag=True, help="Spend without a limit.")
@json_option
@click.pass_context
def cap(context: click.Context, dollars: float | None, remove: bool, as_json: bool) -> None:
    """Set the spending cap, in US dollars. It counts all that has been spent so far."""
    from tagwright.language_models.connecting import set_cap

    if remove == (dollars is not None):
        raise TagwrightError("Give either an amount or --none.")
    set_cap(open_workspace(), dollars)
    context.invoke(status, as_json=as_json)


@llm.command()
@click.option("--replace-suggestions", is_flag=True, help="Have the quick engine replace them on untouched papers.")
@yes_option
@json_option
@click.pass_context
def disconnect(context: click.Context, replace_suggestions: bool, yes: bool, as_json: bool) -> None:
    """Stop using the model, and remove its key. Its suggestions stay."""
    from tagwright.language_models import connecting

    workspace = open_workspace()
    if workspace.config.training.host and not workspace.config.llm_server:
        go_ahead("The model is the GPU host's. Without the host there is no training and no adapter. Go on?", yes)
    connecting.disconnect(workspace, replace_suggestions)
    context.invoke(status, as_json=as_json)


@llm.command("second-look")
@click.option("--ask", "ask_first", is_flag=True, help="First have the model code the checked papers it has not seen.")
@review_option
@yes_option
@json_option
def second_look(ask_first: bool, review_name: str | None, yes: bool, as_json: bool) -> None:
    """List settled labels that a confident model contradicts, with its quote. Changes nothing."""
    from tagwright.language_models import second_look as looking
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    found = looking.second_look(workspace, review)
    if ask_first and found.unasked and found.model:
        go_ahead(found.offer, yes)
        with progress_bar("Coding") as progress:
            looking.ask_about_checked(workspace, review, progress)
        found = looking.second_look(workspace, review)
    if as_json:
        print_json(found)
        return
    for each in found.contradictions:
        theirs = f"{each.label} ({percent(each.confidence)}). {each.reasoning}".rstrip()
        say(f"{each.title}\n  {each.field}: you have {'; '.join(each.yours) or 'none'}, and the model {theirs}")
        say(f"  “{each.quote}”{f' (page {each.page})' * bool(each.page)}")
    say(found.summary)
    if found.unasked and found.model and not ask_first:
        say(f"`tagwright llm second-look --ask` has it code the other {found.unasked}.")


COMMANDS = [llm]
