"""Takes `vllm serve`'s arguments, with its defaults, and runs the mock. Each reply names the model and the process."""

import argparse
import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import mock_vllm

parser = argparse.ArgumentParser()
parser.add_argument("verb", choices=["serve"])
parser.add_argument("model")
parser.add_argument("--host", required=True, choices=["127.0.0.1"])
parser.add_argument("--port", type=int, required=True)
parser.add_argument("--enable-lora", action="store_true")
parser.add_argument("--max-lora-rank", type=int, default=16)
parser.add_argument("--max-loras", type=int)
parser.add_argument("--max-model-len", type=int, required=True)
parser.add_argument("--gpu-memory-utilization", type=float)
parser.add_argument("--enforce-eager", action="store_true")
args = parser.parse_args()


def reply(body):
    if body["messages"][-1]["content"] == "fail":
        return mock_vllm.HttpError(500)
    if body["messages"][-1]["content"] == "crash":
        print("The cause of the crash.", flush=True)
        server.mock.engine_died = True
        return mock_vllm.HttpError(500)
    if '"design"' in body["messages"][0]["content"]:  # the scheme of `host check`
        return '<think>So.</think><answer>{"design": "trial"}</answer>'
    about = json.dumps([body["model"], os.getpid()]).replace('"', "'")
    return f'<think>{about}\n[animal: mouse] "We fed each mouse"</think><answer>{{"animal": "mouse"}}</answer>'


server = mock_vllm._Server((args.host, args.port), mock_vllm._Handler)
server.mock = mock_vllm.MockVllm(
    reply,
    args.model,
    args.max_model_len,
    os.environ["VLLM_API_KEY"],
    lora_updating=args.enable_lora and os.environ.get("VLLM_ALLOW_RUNTIME_LORA_UPDATING") == "1",
    max_lora_rank=args.max_lora_rank,
)
server.serve_forever()
