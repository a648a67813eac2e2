"""`llm connect`, the step in `init`, and where the key goes."""

import logging
import stat

import keyring
import pytest
from keyring.backend import KeyringBackend

from support import tiny_model
from support.commands import as_json, error_of, tagwright
from support.connected import right_reply, scheme
from support.mock_vllm import MockVllm
from support.providers import KEY, Azure, Ollama, OpenAi, StandIn, prompt_of
from tagwright.cli.llm import PROVIDERS
from tagwright.config import load_config
from tagwright.engines.keys import llm_key
from tagwright.home import Home
from tagwright.language_models.connecting import OFFERS, destination
from tagwright_core.engines.llm import LlmSettings
from tagwright_training.host.messages import PROTOCOL, HostStatus
from tagwright_training.trainer import Trainer


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.kept = {}

    def get_password(self, service, username):
        return self.kept.get(username)

    def set_password(self, service, username, password):
        self.kept[username] = password

    def delete_password(self, service, username):
        del self.kept[username]


@pytest.fixture
def system_keyring():
    before = keyring.get_keyring()
    keyring.set_keyring(ring := MemoryKeyring())
    yield ring
    keyring.set_keyring(before)


@pytest.fixture
def hosted():
    with OpenAi(right_reply) as server:
        yield server


def flags(server):
    return "llm", "connect", "--provider", server.provider or "other", "--url", server.url, "--model", server.model


def test_the_command_offers_what_the_page_does():
    assert PROVIDERS.split() == list(OFFERS)


def test_the_trial_estimates_the_review_and_its_paper_is_not_paid_for_again(llm_lab, hosted):
    keys = llm_lab.new_papers(8)
    found = llm_lab.connect(hosted)
    trial = found["trial"]
    assert found["leaves_machine"] and (trial["papers"], trial["share_read"], found["spending_cap"]) == (8, 1, 1)
    assert len(hosted.papers) == 1 and trial["labels"][0]["quote"]
    llm_lab.work()
    assert llm_lab.models(keys) == [hosted.model] * 8 and len(hosted.papers) == 8
    status = as_json("llm", "status")
    assert status["usage"][0]["replies"] == len(hosted.paid)
    assert trial["cost"] == pytest.approx(status["spent"], rel=0.15)


def test_a_trial_shows_no_label_of_a_paper_that_could_be_drawn_blind(llm_lab, hosted):
    llm_lab.add_paper("Study 0", abstract=tiny_model.abstract(0))
    said = tagwright(*flags(hosted), "--yes", "--key-stdin", answers=KEY).output
    assert "answered 2 of 2 fields" in said and not any(animal in said for animal in tiny_model.ANIMALS)
    assert len(as_json("blind", "--size", 1)["papers"]) == 1


def test_no_paper_is_sent_and_nothing_is_stored_without_consent(llm_lab, hosted):
    llm_lab.new_papers()
    refused = tagwright(*flags(hosted), answers=f"{KEY}\nn\n", fails=True).stderr
    assert "leave this machine for OpenAI" in refused and not hosted.chats
    tagwright(*flags(hosted), answers=f"{KEY}\ny\n5\nn\n", fails=True)
    assert len(hosted.papers) == 1 and load_config(llm_lab.home.config).llm is None
    assert KEY not in llm_lab.home.secrets_file.read_text()


def test_init_offers_a_model_and_keeps_the_review_if_that_fails(stand_in, home, tmp_path):
    (path := tmp_path / "scheme.json").write_text(scheme().model_dump_json())
    stand_in.add_paper(stand_in.create_collection("Included"), "Study 0", abstract=tiny_model.abstract(0))
    init = "init", "--url", stand_in.api_url, "--collection", "Included", "--scheme", path
    with Ollama(right_reply) as server:
        server.down = True
        said = tagwright(*init, answers=f"y\ny\n1\n{server.root}\n").output
        assert "cannot be reached" in said and "The quick engine answers for now" in said and "Started" in said
        server.down = False
        said = tagwright(*init, "--name", "b", "--prefix", "b", answers=f"y\ny\n1\n{server.root}\ny\n").output
    assert "No text leaves this machine" in said and "will take about" in said and "Connected qwen3:8b." in said
    assert load_config(Home(home).config).llm_server.served_by == "ollama"


def test_an_ollama_model_that_runs_elsewhere_is_said_to_leave_the_machine():
    with Ollama(right_reply, remote_host="https://ollama.com:443") as server:
        assert "on to https://ollama.com" in tagwright(*flags(server), answers="n\n", fails=True).stderr
    assert not server.chats


@pytest.mark.parametrize(
    ("settings", "leaves", "words"),
    [
        ({"provider": "lmstudio"}, False, "No text leaves"),
        ({"provider": "ollama", "url": "http://lab-server:11434"}, True, "lab-server:11434, unencrypted"),
        ({"backend": "openai", "url": "http://localhost:4000"}, False, "a tunnel or a gateway"),
        ({"backend": "openai", "url": "https://api.anthropic.com/v1"}, True, "Anthropic"),
    ],
)
def test_where_text_goes_is_said_plainly(settings, leaves, words):
    found = destination(LlmSettings(**settings))
    assert found[0] == leaves and words in found[1]


def test_an_azure_deployment_is_priced_by_the_model_behind_it(llm_lab):
    with Azure(right_reply) as server:
        assert llm_lab.connect(server, "--cap", 3)["trial"]["cost"] > 0
    assert (llm_lab.workspace.config.llm.base_model, llm_lab.workspace.config.llm.spending_cap) == (
        "gpt-5-mini-2025-08-07",
        3,
    )


def test_the_gpu_host_is_tried_and_codes_each_paper_once(llm_lab, monkeypatch):
    keys = llm_lab.new_papers(3)
    with MockVllm(lambda body: right_reply(prompt_of(body)).replace("evidence>", "think>"), api_key="token") as host:
        status = HostStatus(
            protocol=PROTOCOL, base_model="Qwen/Qwen3-8B", server="vllm", state="serving", adapters=[], jobs=[]
        )
        monkeypatch.setattr(Trainer, "status", lambda self: status)
        connect = "llm", "connect", "--provider", "host", "--url", host.url, "--yes", "--key-stdin"
        assert as_json(*connect, answers="token")["leaves_machine"]
        llm_lab.work()
        llm_lab.night()
        assert llm_lab.models(keys) == ["Qwen/Qwen3-8B"] * 3
        assert sum("Study " in prompt_of(chat) for chat in host.chats) == 3
    assert as_json("llm", "status")["provider"] == "host" and "no spending cap" in error_of("llm", "cap", 5)
    assert not as_json("llm", "disconnect", "--yes")["connected"] and not llm_lab.home.secret("host_token")


def test_a_cap_is_refused_where_no_price_is_known(llm_lab):
    with StandIn(right_reply) as server:
        assert "cannot be kept" in error_of(*flags(server), "--yes", "--cap", 5)
        assert llm_lab.connect(server)["spending_cap"] is None
        assert "cannot be kept" in error_of("llm", "cap", 5)
        assert llm_lab.connect(server, "--input-price", 1, "--output-price", 2)["spending_cap"] > 0
        server.model = "another-model"
        assert "will be removed, as this model has no price" in tagwright(*flags(server), "--yes").stderr


def test_the_key_goes_to_the_keyring_and_leaves_it_on_disconnecting(llm_lab, hosted, system_keyring):
    llm_lab.connect(hosted)
    assert list(system_keyring.kept.values()) == [KEY]
    assert not any(KEY.encode() in path.read_bytes() for path in llm_lab.home.folder.rglob("*") if path.is_file())
    assert llm_lab.models(llm_lab.new_papers()) == [hosted.model]
    assert not as_json("llm", "disconnect")["connected"] and not system_keyring.kept
    assert "No language model" in error_of("llm", "disconnect")


def test_without_a_keyring_the_key_is_in_a_private_file_and_goes_to_no_other_server(llm_lab, hosted):
    llm_lab.connect(hosted)
    assert stat.S_IMODE(llm_lab.home.secrets_file.stat().st_mode) == 0o600
    tagwright(*flags(hosted), "--yes")  # the same server again needs no key
    with StandIn(right_reply) as other:
        assert llm_key(llm_lab.home, other.url) is None
        llm_lab.connect(other)
    assert KEY not in str([dict(headers) for headers in other.headers]) + llm_lab.home.secrets_file.read_text()


def test_another_model_keeps_the_sampling_settings_and_comments_but_not_the_last_ones_context(llm_lab, hosted):
    with StandIn(right_reply) as before:
        llm_lab.configure(f"[llm] # mine\nbackend = 'openai'\nurl = '{before.url}'\ncontext_size = 999\nseed = 7\n")
    llm_lab.connect(hosted)
    settings = load_config(llm_lab.home.config).llm
    assert (settings.seed, settings.context_size, settings.url) == (7, None, hosted.url)
    assert "# mine" in llm_lab.home.config.read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--provider", "openai", "--model", "m"], "needs an API key"),
        (["--provider", "azure", "--model", "m"], "--url"),
        (["--provider", "other", "--url", "localhost:1"], "must look like"),
        (["--provider", "ollama", "--cap", 1, "--no-cap"], "either"),
        (["--provider", "ollama", "--cap", "nan"], "finite"),
        (["--url", "http://[::1"], "cannot be used"),
        (["--provider", "host", "--cap", 5], "no spending cap"),
        ([], "--provider"),
    ],
)
def test_what_is_missing_or_wrong_is_named(options, cause):
    assert cause in error_of("llm", "connect", "--yes", *options)


def test_the_engines_own_messages_reach_the_log(home):
    tagwright("llm", "status")
    for package in ("tagwright_core", "tagwright_training", "tagwright_connector"):
        logging.getLogger(f"{package}.module").warning("From %s.", package)
        assert f"From {package}." in Home(home).log.read_text()
