"""Evaluates expressions over Triton's Gluon layouts: a line of JSON for each line of input.

Triton aborts on many bad layouts. So a child does the work, and a new one takes over after a crash.
An expression that fails in any way gives null.
"""

import json
import os
import resource
import sys
from typing import Any

from triton._C.libtriton import gluon_ir, ir
from triton.experimental.gluon import language

context = ir.context()
ir.load_dialects(context)
builder = gluon_ir.GluonOpBuilder(context)

# Counting conflicts looks for the module that is being built.
module = builder.create_module()
function = builder.get_or_insert_function(
    module, "f", builder.get_function_ty([], []), "public", False
)
module.push_back(function)
builder.set_insertion_point_to_start(function.add_entry_block())


def construct(layout: Any) -> str:
    """The mangled name, once the compiler has verified the layout and used it."""
    layout._to_ir(builder)
    # WMMA is verified in full when it is made, and may have bases that cannot be listed.
    if not isinstance(layout, language.amd.AMDWMMALayout):
        bases(layout, [256, 256])
    return str(layout.mangle())


def bases(layout: Any, shape: list[int]) -> dict[str, Any]:
    linear = builder.to_linear_layout(layout._to_ir(builder), shape)
    names = ("reg_bases", "lane_bases", "warp_bases", "offset_bases")
    return {name: getattr(linear, name) for name in names if hasattr(linear, name)}


def conflicts(registers: Any, shared: Any, shape: list[int], bits: int) -> int:
    attributes = registers._to_ir(builder), shared._to_ir(builder)
    return int(builder.get_shared_bank_conflicts(*attributes, shape, bits))


def evaluate(expression: str) -> Any:
    names = {**vars(language), **vars(language.amd), **globals()}
    try:
        return eval(expression, names)
    except (AssertionError, RuntimeError, ValueError):
        return None


def answer_some(expressions: list[str]) -> list[str]:
    """The answers up to and including the first crash."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        for expression in expressions:
            os.write(writer, f"{json.dumps(evaluate(expression))}\n".encode())
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        answers = pipe.read().splitlines()
    crashed = os.WIFSIGNALED(os.wait()[1])
    assert crashed or len(answers) == len(expressions)
    return answers + ["null"] * crashed


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    expressions = sys.stdin.read().splitlines()
    answers: list[str] = []
    while len(answers) < len(expressions):
        answers += answer_some(expressions[len(answers) :])
    print("\n".join(answers))


if __name__ == "__main__":
    main()
