"""The products of a model, from its config.json."""

import json
from typing import Any

import pytest
from conftest import Tiletune
from reading import WORKLOADS, Reading, read

DENSE, LATENT, HYBRID = (WORKLOADS / f"model/{name}.json" for name in ("dense", "latent", "hybrid"))


def changed(**changes: Any) -> str:
    """The dense model: 256 wide, 6 layers, 8 and 2 heads of 48, an MLP of 704, 1000 words."""
    return json.dumps(json.loads(DENSE.read_text()) | changes)


def read_changed(tiletune: Tiletune, *args: str, **changes: Any) -> Reading:
    return read(tiletune, "--tokens", 4, *args, text=changed(**changes))


def test_servers_fuse_projections(tiletune: Tiletune) -> None:
    sizes = [("qkv", 576, 256, 6), ("o", 256, 384, 6), ("gate_up", 1408, 256, 6)]
    sizes += [("down", 256, 704, 6), ("lm_head", 1024, 256, 1)]
    rows = [f"{name} {m}x{n}x{k} f16 nt {layers}" for name, n, k, layers in sizes for m in (1, 16)]
    assert read(tiletune, DENSE, "--tokens", "1,16") == Reading(rows, {}, [])


def test_transformers_does_not(tiletune: Tiletune) -> None:
    assert read_changed(tiletune, "--unfused").rows == [
        "q 4x384x256 f16 nt 6",
        "k_v 4x96x256 f16 nt 12",
        "o 4x256x384 f16 nt 6",
        "gate_up 4x704x256 f16 nt 12",
        "down 4x256x704 f16 nt 6",
        "lm_head 4x1000x256 f16 nt 1",
    ]


def test_more_gpus_than_key_value_heads_copy_them(tiletune: Tiletune) -> None:
    assert read_changed(tiletune, "--tp", "4").rows == [
        "qkv 4x192x256 f16 nt 6",
        "o 4x256x96 f16 nt 6",
        "gate_up 4x352x256 f16 nt 6",
        "down 4x256x176 f16 nt 6",
        "lm_head 4x256x256 f16 nt 1",
    ]


@pytest.mark.parametrize(
    ("changes", "biased"),
    [
        ({"attention_bias": True}, "qkv o"),
        ({"mlp_bias": True}, "gate_up down"),
        ({"model_type": "qwen2"}, "qkv"),
        ({"model_type": "glm4", "attention_bias": True}, "qkv"),
        ({"model_type": "starcoder2"}, "qkv o up down"),
        ({"model_type": "starcoder2", "use_bias": False}, ""),
        ({"model_type": "gpt_oss", "num_local_experts": 4}, "qkv o router"),
    ],
)
def test_biases(tiletune: Tiletune, changes: dict[str, Any], biased: str) -> None:
    rows = read_changed(tiletune, **changes).rows
    assert [row.split()[0] for row in rows if "epilogue=bias" in row] == biased.split()


def test_gpt2_has_its_own_keys_and_layout(tiletune: Tiletune) -> None:
    config = {"model_type": "gpt2", "n_embd": 64, "n_head": 4, "n_layer": 2, "vocab_size": 99}
    reading = read(tiletune, "--tokens", 4, "--unfused", text=json.dumps(config))
    assert reading.rows == [
        "qkv 4x192x64 bf16 nn epilogue=bias 2",
        "o 4x64x64 bf16 nn epilogue=bias 2",
        "up 4x256x64 bf16 nn epilogue=bias 2",
        "down 4x64x256 bf16 nn epilogue=bias 2",
        "lm_head 4x99x64 bf16 nt 1",
    ]
    assert "names no type" in reading.notes[0]


def test_latent_attention_and_experts(tiletune: Tiletune) -> None:
    reading = read(tiletune, LATENT, "--tokens", 4, "--tp", 2, "--dtype", "f16")
    assert reading.rows == [
        "qkv_a 4x176x256 f16 nt 6",
        "q_b 4x192x96 f16 nt 6",
        "kv_b 4x224x64 f16 nt 6",
        "o 4x256x96 f16 nt 6",
        "gate_up 4x704x256 f16 nt 2",
        "down 4x256x352 f16 nt 2",
        "router 4x16x256 f16 nt 4",
        "shared_gate_up 4x160x256 f16 nt 4",
        "shared_down 4x256x80 f16 nt 4",
        "lm_head 4x512x256 f16 nt 1",
    ]
    assert reading.left_out == {
        "grouped experts in expert_gate_up (n=80 k=256)": 4,
        "grouped experts in expert_down (n=256 k=40)": 4,
    }


def test_latent_attention_without_a_rank_for_q(tiletune: Tiletune) -> None:
    sizes = {"kv_lora_rank": 64, "qk_nope_head_dim": 32, "qk_rope_head_dim": 16, "v_head_dim": 24}
    rows = read_changed(tiletune, "--tp", "2", q_lora_rank=None, **sizes).rows
    assert rows[:3] == ["q 4x192x256 f16 nt 6", "kv_a 4x80x256 f16 nt 6", "kv_b 4x224x64 f16 nt 6"]


def test_block_scaled_layers_are_not_passed_off_as_bf16(tiletune: Tiletune) -> None:
    reading = read(tiletune, LATENT, "--tokens", "4", "--unfused")
    assert reading.rows == ["router 4x16x256 f32 nt 4", "lm_head 4x1000x256 bf16 nt 1"]
    assert reading.left_out["block-scaled fp8 in q_a (n=96 k=256)"] == 6


def test_a_hybrid_with_exempt_attention_inside_a_vision_model(tiletune: Tiletune) -> None:
    int8 = "s8 nt out=bf16 epilogue=row_scale+column_scale"
    reading = read(tiletune, HYBRID, "--tokens", 4)
    assert reading.rows[:-1] == [
        "qkv 4x320x256 bf16 nt 2",
        "o 4x256x128 bf16 nt 2",
        f"gate_up 4x1408x256 {int8} 1",
        f"down 4x256x704 {int8} 1",
        "router 4x16x256 bf16 nt 5",
        f"shared_gate_up 4x224x256 {int8} 5",
        f"shared_down 4x256x112 {int8} 5",
        "shared_router 4x1x256 bf16 nt 5",
    ]
    assert reading.left_out["layers that have something else in place of attention"] == 4
    assert "only the language model" in reading.notes[0]


@pytest.mark.parametrize(
    ("method", "steps"), [("fp8", "scale"), ("fbgemm_fp8", "row_scale+column_scale")]
)
def test_fp8(tiletune: Tiletune, method: str, steps: str) -> None:
    rows = read_changed(tiletune, quantization_config={"quant_method": method}).rows
    assert rows[0] == f"qkv 4x576x256 e4m3 nt out=f16 epilogue={steps} 6"
    assert rows[-1] == "lm_head 4x1024x256 f16 nt 1"


@pytest.mark.parametrize("method", ["awq", "gptq"])
def test_quantised_weights_are_left_out(tiletune: Tiletune, method: str) -> None:
    reading = read_changed(tiletune, quantization_config={"quant_method": method})
    assert reading.rows == ["lm_head 4x1024x256 f16 nt 1"]
    assert reading.left_out[f"{method} weights in down (n=256 k=704)"] == 6


def test_options_override_the_model(tiletune: Tiletune) -> None:
    options = ["--dtype", "bf16", "--layout", "nn", "--epilogue", "none"]
    assert (
        read_changed(tiletune, *options, attention_bias=True).rows[0] == "qkv 4x576x256 bf16 nn 6"
    )


def test_guesses_are_owned_up_to(tiletune: Tiletune) -> None:
    reading = read_changed(tiletune, model_type="novel", vocab_size=None)
    assert "model_type 'novel' is unknown" in reading.notes[0]
    assert reading.left_out == {"lm_head, since the config has no vocab_size": 1}


@pytest.mark.parametrize(
    ("options", "text", "cause"),
    [
        ("", changed(), "such as --tokens 1,16,4096"),
        ("--tokens 1,x", changed(), "--tokens is 'x'"),
        ("--tokens 1 --tp 3", changed(), "--tp 3 does not divide the 8 attention heads"),
        ("--tokens 1", changed(hidden_size=None), "hidden_size is missing"),
        ("--tokens 1", changed(intermediate_size=[1, 2]), "is not a size"),
        ("--tokens 1", changed(num_attention_heads=0), "num_attention_heads is not a size"),
        ("--tokens 1", changed(num_hidden_layers=5000), "more than 4096 layers"),
        ("--tokens 1", changed(head_dim=2**24, num_attention_heads=2**10), "qkv (n="),
        ("--tokens 1", changed(torch_dtype="complex64"), "give --dtype"),
        ("--tokens 1", '{"model_type": "llama",\n"x"}', "-:2: bad JSON"),
        ("--tokens 1", "m,n,k\n1,2,3\n", "are for a model"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_models(tiletune: Tiletune, options: str, text: str, cause: str) -> None:
    assert cause in tiletune.error("shapes", "-", *options.split(), input=text, status=2)
