"""The worker's main loop: a path comes in as a line of JSON; a line of JSON and the paper's bytes go out."""

import contextlib
import faulthandler
import gc
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

import psutil

from tagwright_core.errors import ReadError
from tagwright_core.reading.cache import encode
from tagwright_core.reading.convert import Converter
from tagwright_core.reading.settings import ReadingSettings


def main(parent_id: int, settings: ReadingSettings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle, and no fault of the file
    threading.Thread(target=_exit_with, args=(psutil.Process(parent_id),), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # libraries print
    converter = Converter(settings)
    gc.set_threshold(50_000)  # a page is many small objects with no cycles among them
    for line in sys.stdin.buffer:
        # This timer needs no interpreter lock, so it also ends an orphan that is stuck in native code.
        faulthandler.dump_traceback_later(settings.time_limit_seconds + 30, exit=True)
        header, content = _answer(converter, Path(json.loads(line)))
        faulthandler.cancel_dump_traceback_later()
        replies.write(json.dumps(header).encode() + b"\n" + content)
        replies.flush()


def _answer(converter: Converter, path: Path) -> tuple[dict[str, object], bytes]:
    try:
        paper, complete = converter.convert(path)
        content = encode(paper)
    except ReadError as error:
        return {"error": str(error)}, b""
    except MemoryError:
        return {"error": "the machine ran out of memory."}, b""
    except Exception as error:  # parsers raise anything on damaged input
        return {"error": f"it could not be parsed ({type(error).__name__}: {str(error)[:200]})."}, b""
    return {"size": len(content), "complete": complete, "by_layout": paper.source == "layout"}, content


def _exit_with(parent: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process().children(recursive=True):
            child.kill()
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), ReadingSettings.model_validate_json(sys.argv[2]))
