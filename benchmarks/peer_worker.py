"""Runs one peer for peers.py, in the peers' own environment: job.json in, result.json out."""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

Job = dict[str, Any]


def annif(job: Job, backend: str) -> Callable[[], Job]:
    # Annif wants NLTK's sentence model and would download it. Only words matter here, so an empty one does.
    os.environ["NLTK_DATA"] = str(Path.cwd())
    punkt = import_module("nltk.tokenize.punkt")
    Path("tokenizers/punkt_tab").mkdir(parents=True)
    punkt.save_punkt_params(punkt.PunktParameters(), "tokenizers/punkt_tab/english")

    count = len(job["labels"])
    settings = f"language=en\nbackend={backend}\nanalyzer=snowball(english)\nvocab=v\nlimit={count}\n"
    Path("projects.cfg").write_text(f"[p]\nname=p\n{settings}")
    vocabulary = "".join(f"<urn:label:{number}>\t{number}\n" for number in range(count))
    Path("vocabulary.tsv").write_text(vocabulary)
    rows = (
        f"{' '.join(text.split())}\t{' '.join(f'<urn:label:{number}>' for number in np.flatnonzero(truth))}\n"
        for text, truth in zip(job["train"], job["truth"], strict=True)
    )
    Path("train.tsv").write_text("".join(rows), encoding="utf-8", errors="replace")
    cli, registry = import_module("annif.cli").cli, import_module("annif.registry")
    cli(["load-vocab", "v", "vocabulary.tsv", "--language", "en"], standalone_mode=False)
    import_module(f"annif.backend.{backend}")
    corpus = import_module("annif.corpus")

    def run() -> Job:
        project = registry.AnnifRegistry("projects.cfg", "data", False).get_project("p")
        project.train(corpus.DocumentFileTSV("train.tsv", project.subjects), jobs=1)
        scores = np.zeros((len(job["test"]), count))
        for row, text in enumerate(job["test"]):
            for suggestion in project.suggest([corpus.Document(text=text)])[0]:
                scores[row, suggestion.subject_id] = suggestion.score
        return {"scores": scores.tolist()}

    return run


def setfit(job: Job) -> Callable[[], Job]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    library, truth = import_module("setfit"), np.array(job["truth"])
    model = library.SetFitModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2", multi_target_strategy="one-vs-rest"
    )
    model.model_head = OneVsRestClassifier(LogisticRegression(class_weight="balanced"))
    # SetFit pairs papers that share any label, which across fields is every pair. One field tunes the encoder.
    fields = np.array([field for field, _ in job["labels"]])
    by_field = [truth[:, fields == field] for field in dict.fromkeys(fields)]
    contrast = min(by_field, key=lambda each: abs((each @ each.T > 0).mean() - 0.5))
    arguments = library.TrainingArguments(max_steps=job["steps"], report_to="none", save_strategy="no")
    trainer = library.Trainer(model=model, args=arguments)
    pairs = len(import_module("setfit.sampler").ContrastiveDataset(job["train"], contrast.tolist(), multilabel=True))

    def run() -> Job:
        began = time.process_time()
        trainer.train_embeddings(job["train"], contrast.tolist())
        tuning = time.process_time() - began
        trainer.train_classifier(job["train"], truth.tolist())
        return {
            "scores": model.predict_proba(job["test"], as_numpy=True).tolist(),
            "tuning_cpu_seconds": tuning,
            "steps": trainer.st_trainer.state.global_step,
            "steps_in_an_epoch": -(-pairs // arguments.embedding_batch_size),
        }

    return run


def main() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    job, peer = json.loads(Path("job.json").read_text()), sys.argv[1]
    run = setfit(job) if peer == "setfit" else annif(job, peer.removeprefix("annif-"))
    wall, cpu = time.perf_counter(), time.process_time()
    result = run()
    times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    Path("result.json").write_text(json.dumps(result | times))


if __name__ == "__main__":
    main()
