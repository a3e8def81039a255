"""Decodes with a Llama-3-8B of random weights under CUDA graphs, stock and patched.

python3 decoding.py TILETUNE
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tiletune
import torch
from transformers import AutoModelForCausalLM, LlamaConfig, StaticCache

CONFIG = LlamaConfig(
    hidden_size=4096,
    intermediate_size=14336,
    num_hidden_layers=32,
    num_attention_heads=32,
    num_key_value_heads=8,
    vocab_size=128256,
    dtype="bfloat16",
)
CASES = [(1, 128), (16, 128), (1, 1024), (16, 1024)]  # the batch, and the cache's length
PROMPT, STEPS = 64, 16


def capture(work):
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        work()
    return graph


def race(entrants, rounds):
    """The median microseconds of each function in a dict. They take turns, after a warm-up."""
    marks = {name: [] for name in entrants}
    for turn in range(1 + rounds):
        for name in list(entrants)[:: 1 if turn % 2 else -1]:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            entrants[name]()
            end.record()
            marks[name].append((start, end))
    torch.cuda.synchronize()
    return {
        name: 1e3 * statistics.median(start.elapsed_time(end) for start, end in pairs[1:])
        for name, pairs in marks.items()
    }


class Decoder:
    """Greedy decoding after a prompt. A step needs nothing from the host."""

    def __init__(self, model, prompt, length):
        self.model, self.prompt = model, prompt
        self.cache = StaticCache(config=model.config, max_cache_len=length)
        model(prompt[:, :-1], past_key_values=self.cache, logits_to_keep=1)
        self.places = torch.arange(length, device=prompt.device).view(1, 1, 1, -1)
        self.token, self.position = prompt[:, -1:].clone(), prompt.new_zeros(1, 1)
        self.rewind()

    def rewind(self):
        self.token.copy_(self.prompt[:, -1:])
        for counter in (self.position, *(layer.cumulative_length for layer in self.cache.layers)):
            counter.fill_(PROMPT - 1)

    def step(self):
        mask = (self.places <= self.position).expand(len(self.token), -1, -1, -1)
        self.logits = self.model(
            self.token, attention_mask=mask, position_ids=self.position, past_key_values=self.cache
        ).logits
        self.token.copy_(self.logits.argmax(-1))
        self.position += 1

    def capture(self):
        self.graph = capture(self.step)

    def decode(self, steps=STEPS):
        self.rewind()
        for _ in range(steps):
            self.graph.replay()
        return self.logits


def make_bundle(program, folder):
    CONFIG.save_pretrained(folder)
    tokens = ",".join(sorted({str(batch) for batch, _ in CASES}))
    problems = [folder / "config.json", "--tokens", tokens, "--unfused", "--timing", "separated"]
    subprocess.run([program, "tune", *problems], check=True)
    export = [program, "export", *problems, "--format", "bundle", "-o", folder / "bundle"]
    subprocess.run(export, check=True)
    return folder / "bundle"


def host_us(layer, x, calls=200):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        layer(x)
    return 1e6 * (time.perf_counter() - start) / calls


def distance(logits, reference):
    return f"{((logits.float() - reference).norm() / reference.float().norm()).item():.4f}"


@torch.no_grad()
def main(bundle):
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(CONFIG).eval()
        prompts = {batch: torch.randint(CONFIG.vocab_size, (batch, PROMPT)) for batch, _ in CASES}
    stock, patched = (
        {case: Decoder(model, prompts[case[0]], case[1]) for case in CASES} for _ in range(2)
    )
    layer = model.model.layers[0].self_attn.k_proj
    for decoder in stock.values():
        decoder.capture()
    print(f"An eager layer takes {host_us(layer, layer.weight[:1]):.1f} us of host time")
    tiletune.patch(model, bundle)
    for decoder in patched.values():
        decoder.capture()
    print(tiletune.usage())
    print(f"Patched, it takes {host_us(layer, layer.weight[:1]):.1f} us")
    for case in CASES:
        us = race({"stock": stock[case].decode, "patched": patched[case].decode}, rounds=5)
        times = ", ".join(f"{name} {total / STEPS:.0f} us" for name, total in us.items())
        print(f"Batch and cache {case}: a step takes {times}: {us['stock'] / us['patched']:.3f}")

    logits = {case: (stock[case].decode(1), patched[case].decode(1)) for case in CASES}
    model.float()  # the bundle has no f32 kernels, so PyTorch computes all of this
    for case, (theirs, ours) in logits.items():
        exact = model(prompts[case[0]], logits_to_keep=1).logits
        same = (ours.argmax(-1) == theirs.argmax(-1)).sum().item()
        print(
            f"Logits of {case}: patched is {distance(ours, theirs)} from stock, with {same} equal "
            f"tokens; from f32, stock is {distance(theirs, exact)}, patched {distance(ours, exact)}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(make_bundle(sys.argv[1], Path(folder)))
