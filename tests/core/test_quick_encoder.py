"""What the quick engine embeds, where its model comes from, and the cache of vectors."""

import shutil
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import pytest
from pydantic import ValidationError

from support.subjects import FILLER, METHODS, SCHEME, code, paper
from tagwright_core.engines.quick import QuickEngine, QuickSettings, encoder
from tagwright_core.engines.quick.gists import gist
from tagwright_core.engines.quick.index import texts_to_embed
from tagwright_core.errors import EngineError
from tagwright_core.paper import Section


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def engine(cache):
    return QuickEngine(cache, QuickSettings(threads=1))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("However, we did not blind the 24 raters (Lee et al., 2019; Kim, 2020b).", "not blind raters"),
        ("The WHO scale was used in the US [3].", "WHO scale US"),
        ("| Placebo | 12.5 (3.1) | 10⁶ |", "Placebo"),
        ("रोगियों को दवा दी", "रोगियों को दवा दी"),
    ],
)
def test_a_gist_keeps_the_words_that_carry_the_subject(sentence, expected):
    assert gist(sentence) == expected


def test_only_the_body_of_a_long_paper_is_embedded_as_gists_and_its_quotes_stay_whole(engine):
    short = paper(1, method="simulation")
    long = replace(short, sections=(Section("Notes", f"{FILLER} " * 25), *short.sections))
    (whole, _), (cut, _) = (texts_to_embed(each, appendices=False) for each in (short, long))
    assert METHODS["simulation"] in whole
    assert cut[:2] == [long.title, long.abstract]
    assert "ran computer simulation system ten thousand times" in cut
    best = code(engine, long).fields["method"].scores[0]
    assert (best.label, best.score > 0.5, best.evidence[0].quote) == ("simulation", True, METHODS["simulation"])


def test_nothing_is_embedded_twice_and_a_damaged_cache_heals(tmp_path, monkeypatch):
    first = QuickEngine(tmp_path)
    first.fit(SCHEME, [])
    first.release()
    first.prepare(paper(1))
    with monkeypatch.context() as patch:
        patch.setattr(encoder, "_forward", lambda *_: pytest.fail("embedded again"))
        coding = code(QuickEngine(tmp_path), paper(1))
    for number, path in enumerate(tmp_path.rglob("*.npy")):
        path.write_bytes(path.read_bytes()[: number * 20])
    assert code(QuickEngine(tmp_path), paper(1)) == coding


def test_a_cached_model_needs_no_network(engine, tmp_path, monkeypatch):
    expected = code(engine, paper(1))
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **_: attempts.append(given) or [])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *given, **_: attempts.append(given))
    assert code(QuickEngine(tmp_path, QuickSettings(threads=1)), paper(1)) == expected
    assert not attempts


def test_the_model_can_be_a_folder(engine, cache, tmp_path):
    expected = code(engine, paper(1))
    local = QuickSettings(model=str(tmp_path), threads=1)
    with pytest.raises(EngineError, match="is not an encoder"):
        code(QuickEngine(cache, local), paper(1))
    for name, target in (("tokenizer.json", "tokenizer.json"), ("onnx/model_quantized.onnx", "model.onnx")):
        shutil.copy(huggingface_hub.try_to_load_from_cache(QuickSettings().model, name), tmp_path / target)
    assert code(QuickEngine(tmp_path / "cache", local), paper(1)).fields == expected.fields
    (tmp_path / "model.onnx").write_bytes(b"not a network")
    with pytest.raises(EngineError, match=r"\A[^\n]*does not run as an ONNX text encoder[^\n]*\Z"):
        code(QuickEngine(cache, local), paper(1))


def test_a_model_that_cannot_be_downloaded_is_one_clear_error(tmp_path, monkeypatch):
    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        download, address = huggingface_hub.hf_hub_download, f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *given: download(*given, endpoint=address))
        try:
            with pytest.raises(EngineError, match=r"\AThe model 'nobody/nothing' cannot be downloaded[^\n]*\Z"):
                code(QuickEngine(tmp_path, QuickSettings(model="nobody/nothing")), paper(1))
        finally:
            hub.shutdown()


def test_a_cache_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EngineError, match="Cannot write to the cache"):
        QuickEngine(tmp_path / "file").prepare(paper(1))


def test_settings_refuse_unknown_keys():
    with pytest.raises(ValidationError, match="modle"):
        QuickSettings(modle="x")
