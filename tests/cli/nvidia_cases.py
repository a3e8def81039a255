"""NVIDIA's operations and their neighbours, each as a question, as PTX and in MLIR's NVVM dialect.

The spellings follow the PTX manual and know nothing of our tables.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from judging import BITS

# What the PTX may use: registers r and d, addresses q, a predicate p and a 16-bit h.
PTX_REGISTERS = ".reg .b32 r<140>; .reg .f64 d<32>; .reg .b64 q<2>; .reg .pred p; .reg .b16 h;"
MLIR_VALUES = {
    "i16": "%h",
    "i32": "%r",
    "i64": "%q",
    "f32": "%f",
    "f64": "%d",
    "vector<2xf16>": "%v",
    "!llvm.ptr": "%generic",
    "!llvm.ptr<1>": "%global",
    "!llvm.ptr<3>": "%shared",
    "!llvm.ptr<6>": "%tmem",
    "!llvm.ptr<7>": "%cluster",
}

INPUTS = ["f16", "bf16", "tf32", "f64", "e4m3", "e5m2", "s8", "u8", "s4", "u4", "b1"]
PAIRS = [(a, a) for a in INPUTS] + [("s8", "u8"), ("u4", "s4"), ("e4m3", "e5m2"), ("f16", "bf16")]


@dataclass(frozen=True)
class Case:
    words: str
    ptx: str = field(repr=False)
    mlir: str | None = field(repr=False)  # None if the dialect cannot say it
    opcode: str | None = field(default=None, repr=False)  # of a plain matrix instruction


@dataclass(frozen=True)
class Product:
    """A matrix instruction with at most one modifier, which is a key=value word."""

    family: str
    m: int
    n: int
    k: int
    a: str
    b: str
    acc: str
    modifier: str

    def case(self, ptx: str, mlir: str | None, opcode: str) -> Case:
        words = (
            f"--dtype {self.a},{self.b} --acc {self.acc} family={self.family} "
            f"instr_shape={self.m},{self.n},{self.k} {self.modifier}"
        )
        return Case(words, ptx, mlir, None if self.modifier else opcode)

    def pick(self, modifier: str, present: str, absent: str = "") -> str:
        return present if modifier in self.modifier.split() else absent

    @property
    def shape(self) -> str:
        return f"m{self.m}n{self.n}k{self.k}"

    @property
    def layouts(self) -> tuple[str, str]:
        return self.pick("layout_a=col", "col", "row"), self.pick("layout_b=row", "row", "col")

    @property
    def saturate(self) -> str:
        return self.pick("satfinite=true", ".satfinite")

    def bit_op(self, usual: str) -> str:
        name = self.pick("bit_op=and", "and", self.pick("bit_op=xor", "xor", usual))
        return f".{name}.popc" if self.a == "b1" else ""


def products(family: str, shapes: Sequence[tuple[int, int, int]]) -> Iterator[Product]:
    for (a, b), (m, n, k) in product(PAIRS, shapes):
        if not 32 <= k * BITS[a] <= 1024:
            continue
        integer = a[0] in "su" or a == "b1"
        usual = "s32" if integer else "f64" if a == "f64" else "f32"
        modifiers = ["", "layout_a=col", "layout_b=row", "satfinite=true"]
        modifiers += ["bit_op=xor", "bit_op=and"] * (a == "b1")
        if family == "wgmma":
            modifiers += ["negate=true", "a_source=registers", "a_source=registers layout_a=col"]
        for modifier in modifiers if n <= 32 else [""]:
            yield Product(family, m, n, k, a, b, usual, modifier)
        for acc in sorted({"f16", "f32", "s32"} - {usual}):
            yield Product(family, m, n, k, a, b, acc, "")


def count(elements: int, dtype: str) -> int:
    """The registers that so many elements take."""
    return max(elements * BITS[dtype] // max(BITS[dtype], 32), 1)


def vector(registers: int, dtype: str = "s32") -> str:
    return "{" + ",".join(f"{'d' if dtype == 'f64' else 'r'}{i}" for i in range(registers)) + "}"


def mlir_type(dtype: str) -> str:
    return {"f16": "vector<2xf16>", "f32": "f32", "f64": "f64"}.get(dtype, "i32")


def values(registers: int, dtype: str) -> str:
    return ",".join([MLIR_VALUES[mlir_type(dtype)]] * registers)


def struct(registers: int, element: str) -> str:
    return f"!llvm.struct<({','.join([element] * registers)})>"


def mlir_layouts(op: Product) -> str:
    return "layoutA = #nvvm.mma_layout<{}>, layoutB = #nvvm.mma_layout<{}>".format(*op.layouts)


def mma(op: Product) -> Case:
    lanes = 8 if (op.m, op.k, op.a) == (8, 4, "f16") else 32
    a, b = count(op.m * op.k // lanes, op.a), count(op.n * op.k // lanes, op.b)
    c = count(op.m * op.n // lanes, op.acc)
    opcode = (
        f"mma.sync.aligned.{op.shape}.{'.'.join(op.layouts)}{op.saturate}"
        f".{op.acc}.{op.a}.{op.b}.{op.acc}{op.bit_op('xor')}"
    )
    ptx = f"{opcode} {vector(c, op.acc)},{vector(a, op.a)},{vector(b, op.b)},{vector(c, op.acc)};"
    attributes = [
        mlir_layouts(op),
        f"shape = #nvvm.shape<m = {op.m}, n = {op.n}, k = {op.k}>",
        f"multiplicandAPtxType = #nvvm.mma_type<{op.a}>",
        f"multiplicandBPtxType = #nvvm.mma_type<{op.b}>",
    ]
    if op.saturate or op.a[0] in "su":
        attributes.append(
            f"intOverflowBehavior = #nvvm.mma_int_overflow<{op.saturate[1:] or 'wrapped'}>"
        )
    if op.a == "b1":
        attributes.append(f"b1Op = #nvvm.mma_b1op<{op.bit_op('xor')[1:].replace('.', '_')}>")
    mlir = (
        f"%x = nvvm.mma.sync A[{values(a, op.a)}] B[{values(b, op.b)}] C[{values(c, op.acc)}] "
        f"{{{', '.join(attributes)}}} : ({','.join(map(mlir_type, (op.a, op.b, op.acc)))}) "
        f"-> {struct(c, mlir_type(op.acc))}"
    )
    return op.case(ptx, mlir, opcode)


def wmma(op: Product) -> Case:
    """Only wmma.load can make a fragment, so an instruction counts only with its load."""
    a = 8 if op.a == "f16" else count(op.m * op.k // 32, op.a)
    b = 8 if op.a == "f16" else count(op.n * op.k // 32, op.b)
    c = count(op.m * op.n // 32, op.acc)
    inputs = "" if op.a == op.b == "f16" else f".{op.a}.{op.b}"
    opcode = (
        f"wmma.mma{op.bit_op('xor')}.sync.aligned.{'.'.join(op.layouts)}.{op.shape}"
        f".{op.acc}{inputs}.{op.acc}{op.saturate}"
    )
    ptx = (
        f"wmma.load.a.sync.aligned.{op.layouts[0]}.{op.shape}.{op.a} {vector(a, op.a)},[q0]; "
        f"{opcode} {vector(c, op.acc)},{vector(a, op.a)},{vector(b, op.b)},{vector(c, op.acc)};"
    )
    types = [mlir_type(op.a)] * (a + b) + [mlir_type(op.acc)] * c
    mlir = (
        f"%x = nvvm.wmma.mma {values(a + b, op.a)},{values(c, op.acc)} {{{mlir_layouts(op)}, "
        f"eltypeA = #nvvm.mma_type<{op.a}>, eltypeB = #nvvm.mma_type<{op.acc}>, "
        f"m = {op.m} : i32, n = {op.n} : i32, k = {op.k} : i32}} : ({','.join(types)}) "
        f"-> {struct(c, mlir_type(op.acc))}"
    )
    return op.case(ptx, mlir if op.a == op.b and not op.saturate else None, opcode)


def wgmma(op: Product) -> Case:
    c = count(op.n // 2, op.acc)
    opcode = (
        f"wgmma.mma_async.sync.aligned.{op.shape}.{op.acc}.{op.a}.{op.b}"
        f"{op.saturate}{op.bit_op('and')}"
    )
    in_registers = "a_source=registers" in op.modifier
    flips = [op.pick("layout_a=col", "1", "0"), op.pick("layout_b=row", "1", "0")]
    operands = [vector(c), vector(4) if in_registers else "q0", "q1", "p"]
    if op.acc != "s32" or "negate" in op.modifier:
        operands += [op.pick("negate=true", "-1", "1"), "1"]
    if BITS[op.a] == 16 or "1" in flips:
        operands += flips[1:] if in_registers and flips[0] == "0" else flips
    sums = struct(c, mlir_type(op.acc))
    mlir = (
        f"%c = llvm.mlir.undef : {sums} "
        f"%x = nvvm.wgmma.mma_async %q, %q, %c, #nvvm.shape<m = {op.m}, n = {op.n}, k = {op.k}>, "
        f"D [<{op.acc}>, #nvvm.wgmma_scale_out<one>, <{op.saturate[1:] or 'wrapped'}>], "
        f"A [<{op.a}>, #nvvm.wgmma_scale_in<{op.pick('negate=true', 'neg', 'one')}>, "
        f"<{op.layouts[0]}>], B [<{op.b}>, #nvvm.wgmma_scale_in<one>, <{op.layouts[1]}>] "
        f": {sums} -> {sums}"
    )
    sayable = not in_registers and "bit_op" not in op.modifier
    return op.case(f"{opcode} {','.join(operands)};", mlir if sayable else None, opcode)


def matrix_cases() -> Iterator[Case]:
    depths = [4, 8, 16, 32, 64, 128, 256]
    yield from map(mma, products("mma", list(product([8, 16], [8], depths))))
    tiles = [(8, 8), (16, 16), (32, 8), (8, 32)]
    yield from map(wmma, products("wmma", [(*tile, k) for tile in tiles for k in depths]))
    for op in products("wgmma", [(64, n, k) for n in range(8, 265, 8) for k in depths]):
        if op.a != "f64" and (op.k * BITS[op.a] == 256 or (op.n == 16 and not op.modifier)):
            yield wgmma(op)


def tcgen05_mma_cases() -> Iterator[Case]:
    """The shape is a run-time value, so the assembler sees only the kind and the CTA group."""
    kinds = {"f16": "f16", "bf16": "f16", "tf32": "tf32", "e4m3": "f8f6f4", "s8": "i8"}
    for (dtype, kind), ctas in product(kinds.items(), [1, 2]):
        opcode = f"tcgen05.mma.cta_group::{ctas}.kind::{kind}"
        words = f"--dtype {dtype} family=tcgen05 cta_group={ctas}"
        yield Case(words, f"{opcode} [r0],q0,q1,r1,p;", None, opcode)


def matrix_copy_cases() -> Iterator[Case]:
    shapes = {"m8n8": "b16", "m16n16": "b8", "m8n16": "b8x16.b4x16_p64", "m16n8": "b8"}
    for (shape, dtype), number, trans in product(shapes.items(), [1, 2, 4], [False, True]):
        registers = number * (2 if shape == "m16n16" else 1)
        words = f"matrix={shape} trans={trans}"
        suffix = f"sync.aligned.{shape}.x{number}{'.trans' * trans}.shared.{dtype}"
        attributes = (
            f"layout = #nvvm.mma_layout<{'col' if trans else 'row'}>, "
            "shape = #nvvm.ld_st_matrix_shape<m = {}, n = {}>, ".format(*shape[1:].split("n"))
            + f"eltType = #nvvm.ld_st_matrix_elt_type<{dtype}>"
        )
        result = struct(registers, "i32") if registers > 1 else "i32"
        yield Case(
            f"ldmatrix={number} {words}",
            f"ldmatrix.{suffix} {vector(registers)},[r0];",
            f"%x = nvvm.ldmatrix %shared {{num = {number} : i32, {attributes}}} "
            f": (!llvm.ptr<3>) -> {result}",
        )
        yield Case(
            f"stmatrix={number} {words}",
            f"stmatrix.{suffix} [r0],{vector(registers)};",
            f"nvvm.stmatrix %shared, {values(number, 's32')} {{{attributes}}} "
            f": !llvm.ptr<3>{', i32' * number}",
        )
    for name in ("ldmatrix", "stmatrix"):
        operands = sorted([vector(3), "[r0]"], reverse=name == "ldmatrix")
        yield Case(
            f"{name}=3", f"{name}.sync.aligned.m8n8.x3.shared.b16 {','.join(operands)};", None
        )


def async_copy_cases() -> Iterator[Case]:
    for size, cache in product([1, 2, 4, 8, 12, 16, 32], ["ca", "cg"]):
        yield Case(
            f"cp_async={size} cache={cache}",
            f"cp.async.{cache}.shared.global [r0],[q0],{size};",
            f"nvvm.cp.async.shared.global %shared, %global, {size}, cache = {cache} "
            ": !llvm.ptr<3>, !llvm.ptr<1>",
        )
    for rank, mode, offsets in product(range(1, 7), ["tile", "im2col"], range(5)):
        halves = ",".join(["h"] * offsets)
        yield Case(
            f"tma_rank={rank} tma_mode={mode} im2col_offsets={offsets}",
            f"cp.async.bulk.tensor.{rank}d.shared::cluster.global.{mode}.mbarrier::complete_tx::bytes"
            f" [r0],[q0,{vector(rank)}],[r9]{f',{{{halves}}}' * bool(offsets)};",
            "nvvm.cp.async.bulk.tensor.shared.cluster.global %cluster, %generic, %shared, "
            f"box[{values(rank, 's32')}] {f'im2col[{halves}]'.replace('h', '%h') * bool(offsets)} "
            f"{{mode = #nvvm.tma_load_mode<{mode}>}} : !llvm.ptr<7>, !llvm.ptr",
        )


def tensor_memory_cases() -> Iterator[Case]:
    for columns in [16, 32, 48, 64, 96, 256, 512, 1024]:
        ptx = f"tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [r0],{columns};"
        yield Case(f"tmem_columns={columns}", ptx, None)
    shapes = ["128x256b", "128x128b", "4x256b", "64x128b", "32x128b"]
    for shape, cast in product(shapes, ["none", "warpx2_02_13", "warpx2_01_23", "warpx4"]):
        modifier = "" if cast == "none" else "." + cast.replace("_", "::", 1)
        yield Case(
            f"tmem_copy={shape} tmem_multicast={cast}",
            f"tcgen05.cp.cta_group::1.{shape}{modifier} [r0],q0;",
            f"nvvm.tcgen05.cp %tmem, %q {{shape = #nvvm.tcgen05_cp_shape<shape_{shape}>, "
            f"multicast = #nvvm.tcgen05_cp_multicast<{cast}>}}",
        )
    widths = {"32x32b": 1, "16x64b": 1, "16x128b": 2, "16x256b": 4, "16x32bx2": 1}
    for (shape, width), registers, offset in product(
        widths.items(), [1, 2, 3, 4, 8, 64, 128], [False, True]
    ):
        words = f"tmem_access={shape} tmem_registers={registers} tmem_offset={offset}"
        suffix = f"sync.aligned.{shape}.x{max(registers // width, 1)}.b32"
        address, extra = "[r0]" + ",16" * offset, ", %q" * offset
        data = f"vector<{registers}xi32>" if registers > 1 else "i32"
        tail = f"{extra} {{shape = #nvvm.tcgen05_ldst_shape<shape_{shape}>}} : {data}"
        yield Case(
            words,
            f"tcgen05.ld.{suffix} {vector(registers)},{address};",
            f"%x = nvvm.tcgen05.ld %tmem{tail}",
        )
        yield Case(
            words,
            f"tcgen05.st.{suffix} {address},{vector(registers)};",
            f"%x = llvm.mlir.undef : {data} nvvm.tcgen05.st %tmem, %x{tail}",
        )


def register_cases() -> Iterator[Case]:
    for registers in [16, 20, 24, 28, 32, 100, 232, 248, 252, 256, 264]:
        way = "increase" if registers > 24 else "decrease"
        yield Case(
            f"setmaxnreg={registers}",
            f"setmaxnreg.{way[:3]}.sync.aligned.u32 {registers};",
            f"nvvm.setmaxregister {way} {registers}",
        )


def all_cases() -> list[Case]:
    return [
        *matrix_cases(),
        *tcgen05_mma_cases(),
        *matrix_copy_cases(),
        *async_copy_cases(),
        *tensor_memory_cases(),
        *register_cases(),
        Case("cluster=2,1", "barrier.cluster.arrive;", None),
    ]
