"""The citation tagger's micro-F1 on CORWA's test set, by sentence and token as in the paper."""

import argparse
import json
import sys
import time
from dataclasses import replace
from pathlib import Path

from tagwright_core.citations.corwa import read_split
from tagwright_core.citations.scores import score
from tagwright_core.citations.versions import CARD, TaggerStore, read_version
from tagwright_core.errors import TagwrightError


def measure(data: Path, model: Path) -> dict[str, object]:
    store = next((each for each in map(TaggerStore, (model, model / "models" / "citations")) if each.ids()), None)
    version = store.current() if store and not (model / CARD).exists() else read_version(model)
    tagger, labelled = version.open(), read_split(data, "test")
    began = time.process_time()
    predicted = [tagger.tag(each.paragraph) for each in labelled]
    seconds = time.process_time() - began
    as_listed = [replace(each, tagging=replace(each.tagging, untyped=())) for each in labelled]
    return {
        **{name: round(value, 4) for name, value in score(labelled, predicted, tagger.windower)},
        # The JSON Lines leave some marks out. `citation_type` skips their tokens; here, finding them counts as wrong.
        "citation_type_as_listed": round(score(as_listed, predicted, tagger.windower).citation_type, 4),
        "untyped_marks": sum(len(each.tagging.untyped) for each in labelled),
        "paragraphs": len(labelled),
        "paragraphs_per_cpu_second": round(len(labelled) / max(seconds, 1e-3), 1),
        "tagger": version.id,
        "encoder": version.card.encoder,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with CORWA's published files")
    parser.add_argument("--model", type=Path, required=True, help="a tagger's folder, or a state folder that has one")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    try:
        figures = measure(arguments.data, arguments.model)
    except TagwrightError as error:
        sys.exit(str(error))
    print(json.dumps(figures) if arguments.json else "\n".join(f"{name}: {value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
