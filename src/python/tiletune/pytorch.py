"""PyTorch's linear layers on tiletune's kernels, for inference."""

import functools
import os
from collections.abc import Callable

import torch
from torch import Tensor, nn

from tiletune import library
from tiletune.tally import Product, Usage

_TYPES = {torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32", torch.float64: "f64"}
_ALIGNMENT = 16

_usage = Usage()
_bundle_on: Callable[[torch.device], library.Bundle] | None = None


def load(
    path: str | os.PathLike[str], *, even_if_slower: bool = False, any_model: bool = False
) -> None:
    """Makes `linear` and all patched layers use this bundle.

    It is opened on the current GPU now, and on any other at its first product.
    """
    path = os.path.abspath(path)  # noqa: PTH100

    @functools.cache
    def bundle_on(device: torch.device) -> library.Bundle:
        with torch.cuda.device(device):
            torch.cuda.synchronize()  # gives this thread the GPU's context
            return library.Bundle(path, even_if_slower=even_if_slower, any_model=any_model)

    bundle_on(torch.device("cuda", torch.cuda.current_device()))
    global _bundle_on  # noqa: PLW0603
    _bundle_on = bundle_on


def usage() -> Usage:
    """The hits and misses so far. A CUDA graph's calls count when it is captured."""
    return _usage


def _describe(x: Tensor, weight: Tensor, bias: Tensor | None, batch_invariant: bool) -> Product:
    dtype = _TYPES[x.dtype]
    if dtype == "f32" and torch.backends.cuda.matmul.fp32_precision == "tf32":
        dtype = "tf32"
    n, k = weight.shape
    layout, ldb = ("nt", weight.stride(0)) if weight.stride(1) == 1 else ("nn", weight.stride(1))
    epilogue = "none" if bias is None else "bias"
    return Product(x.numel() // k, n, k, dtype, layout, ldb, epilogue, batch_invariant)


@functools.cache
def _problem_of(product: Product) -> library.Problem:
    return library.Problem(
        m=product.m,
        n=product.n,
        k=product.k,
        ldb=product.ldb,
        a_type=library.Type[product.dtype.upper()],
        layout=library.Layout[product.layout.upper()],
        epilogue=library.Epilogue.BIAS if product.epilogue == "bias" else 0,
        batch_invariant=product.batch_invariant,
    )


def _launch(product: Product, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor | None:
    """None if the call is not covered."""
    if _bundle_on is None:
        raise library.Error("no bundle is loaded; call tiletune.load(path) first")
    bundle, problem = _bundle_on(x.device), _problem_of(product)
    kernel = bundle.find(problem)
    if kernel is None:
        return None
    result = x.new_empty((*x.shape[:-1], product.n))
    operands = library.Operands(x.data_ptr(), weight.data_ptr(), result.data_ptr())
    if bias is not None:
        operands.bias = bias.data_ptr()
    if kernel.workspace_bytes:  # PyTorch reuses it only for later work on the same stream
        workspace = x.new_empty(kernel.workspace_bytes, dtype=torch.uint8)
        operands.workspace, operands.workspace_bytes = workspace.data_ptr(), kernel.workspace_bytes
    with torch.cuda.device(x.device):
        launched = bundle.launch(problem, operands, torch.cuda.current_stream().cuda_stream)
    return result if launched else None


def _dense(tensor: Tensor) -> Tensor:
    tensor = tensor.contiguous()
    return tensor.clone() if tensor.data_ptr() % _ALIGNMENT else tensor


def _linear_on_gpu(x: Tensor, weight: Tensor, bias: Tensor | None, batch_invariant: bool) -> Tensor:
    x, bias = _dense(x), None if bias is None else _dense(bias)
    product = _describe(x, weight, bias, batch_invariant)
    result = _launch(product, x, weight, bias)
    if result is not None:
        _usage.hits[product] += 1
        return result
    _usage.misses[product, library.reason()] += 1
    if not batch_invariant:
        return nn.functional.linear(x, weight, bias)
    if product.m == 1:
        raise library.Error(f"no batch-invariant kernel for {product}: {library.reason()}")
    # Each row has the same bits in any part of the batch.
    halves = [_linear_on_gpu(half, weight, bias, True) for half in x.view(-1, product.k).chunk(2)]
    return torch.cat(halves).view(*x.shape[:-1], product.n)


def _shape_of_linear(x: Tensor, weight: Tensor, bias: Tensor | None, invariant: bool) -> Tensor:
    return x.new_empty((*x.shape[:-1], weight.shape[0]))


# As an operator it is opaque to torch.compile, and chooses its kernel when the sizes are known.
torch.library.define(
    "tiletune::linear", "(Tensor x, Tensor weight, Tensor? bias, bool batch_invariant) -> Tensor"
)
torch.library.impl("tiletune::linear", "cuda", _linear_on_gpu)
torch.library.register_fake("tiletune::linear", _shape_of_linear)


def _obstacle(x: Tensor, weight: Tensor, bias: Tensor | None) -> str | None:
    """Why no kernel could serve the call, whatever the bundle holds."""
    for tensor in (x, weight) if bias is None else (x, weight, bias):
        if tensor.requires_grad and torch.is_grad_enabled():
            return "gradients are needed; use torch.inference_mode()"
        if (
            type(tensor) not in (Tensor, nn.Parameter)
            or tensor.is_nested
            or tensor.layout != torch.strided
        ):
            return "a tensor is not a plain one"
        if not tensor.is_cuda or tensor.device != x.device:
            return "the tensors are not on one GPU"
        if tensor.dtype != x.dtype or tensor.dtype not in _TYPES:
            return "the tensors are not of one floating-point type"
    if torch.is_autocast_enabled("cuda") and torch.get_autocast_dtype("cuda") != x.dtype:
        return "autocast changes the type"
    if weight.dim() != 2 or x.dim() == 0 or x.shape[-1] != weight.shape[1] or weight.numel() == 0:
        return "the shapes are not those of a linear layer"
    if bias is not None and bias.shape != weight.shape[:1]:
        return "the bias is not one row"
    if min(weight.stride()) != 1:
        return "the weight is contiguous in neither direction"
    return None


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, batch_invariant: bool = False
) -> Tensor:
    """As torch.nn.functional.linear, which serves the calls that the loaded bundle does not.

    With `batch_invariant`, only kernels that were tuned so serve, and a miss raises an error.
    """
    obstacle = _obstacle(x, weight, bias)
    if obstacle is None and x.numel() > 0:
        result: Tensor = torch.ops.tiletune.linear(x, weight, bias, batch_invariant)
        return result
    if obstacle and batch_invariant:
        raise library.Error(f"no batch-invariant kernel can run: {obstacle}")
    if obstacle and not torch.compiler.is_compiling():
        _usage.misses[None, obstacle] += 1
    return nn.functional.linear(x, weight, bias)


class Linear(nn.Linear):
    """A patched layer."""

    batch_invariant = False

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias, batch_invariant=self.batch_invariant)


def patch(
    model: nn.Module, bundle: str | os.PathLike[str] | None = None, *, batch_invariant: bool = False
) -> int:
    """Routes the model's nn.Linear layers through `linear`, and returns their number.

    It loads `bundle`, if given. A layer with a forward() of its own is left alone, or with
    `batch_invariant` refused. Parameters, hooks and the state dict stay as they are.
    """
    if bundle is not None:
        load(bundle)
    layers = []
    for name, layer in model.named_modules():
        if type(layer) in (nn.Linear, Linear) and "forward" not in vars(layer):
            layers.append(layer)
        elif isinstance(layer, nn.Linear) and batch_invariant:
            raise library.Error(f"{name} has its own forward(), and cannot be made batch-invariant")
    for layer in layers:
        layer.__class__ = Linear
        layer.batch_invariant = batch_invariant
    return len(layers)
