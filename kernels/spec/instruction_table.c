/* Every matrix instruction. A new instruction is a new row; docs/targets.md names the sources. */
#include "kernels/spec/instruction.h"

enum {
    F16 = DTYPE_BIT(TT_F16),
    BF16 = DTYPE_BIT(TT_BF16),
    TF32 = DTYPE_BIT(TT_TF32),
    F32 = DTYPE_BIT(TT_F32),
    F64 = DTYPE_BIT(TT_F64),
    FP8 = DTYPE_BIT(TT_E4M3) | DTYPE_BIT(TT_E5M2),
    FP8_FNUZ = DTYPE_BIT(TT_E4M3FNUZ) | DTYPE_BIT(TT_E5M2FNUZ),
    S8 = DTYPE_BIT(TT_S8),
    U8 = DTYPE_BIT(TT_U8),
    S4 = DTYPE_BIT(TT_S4),
    U4 = DTYPE_BIT(TT_U4),
    B1 = DTYPE_BIT(TT_B1),
    S32 = DTYPE_BIT(TT_S32),
};

#define ROW(n) LINEAR_AT(n, 0)
#define COLUMN(n) LINEAR_AT(0, n)

/* The fields that every row has. N runs from `least` to `most` in steps of `step`. */
#define RANGE(id, sets, in, sums, rows, least, most, step, depth)                               \
    .family = FAMILY_##id, .isas = (sets), .inputs = (in), .accumulators = (sums), .m = (rows), \
    .n_least = (least), .n_most = (most), .n_step = (step), .k = (depth)
#define SHAPE(id, sets, in, sums, m, n, k) RANGE(id, sets, in, sums, m, n, n, n, k)

/* NVIDIA */

/* PTX ISA, the accumulator fragments of wgmma. Those of mma.sync are its first warp's corner. */
static const struct fragment ptx_result = {
    .thread = {{COLUMN(2), COLUMN(4), ROW(1), ROW(2), ROW(4), ROW(16), ROW(32)}},
    .element = {{COLUMN(1), ROW(8), COLUMN(8), COLUMN(16), COLUMN(32), COLUMN(64), COLUMN(128)}},
};

/* An instruction takes 32 bytes along K, of which a thread that supplies A holds runs of 4. */
#define WGMMA(in, sums, least, most, step, k, can, suffix)          \
    {RANGE(WGMMA, ISA_SM90, in, sums, 64, least, most, step, k),    \
     .result = &ptx_result,                                         \
     .k_width = (k) / 8,                                            \
     .name = "wgmma.mma_async.sync.aligned.$shape.$d.$a.$b" suffix, \
     .abilities = (can),                                            \
     .flops_per_cycle = 256 * (k)}

static const struct instruction wgmma[] = {
    WGMMA(BF16, F32, 8, 256, 8, 16, CAN_TRANSPOSE | CAN_NEGATE, ""),
    WGMMA(F16, F32 | F16, 8, 256, 8, 16, CAN_TRANSPOSE | CAN_NEGATE, ""),
    WGMMA(TF32, F32, 8, 256, 8, 8, CAN_NEGATE, ""),
    WGMMA(FP8, F32 | F16, 8, 256, 8, 32, CAN_NEGATE, ""),
    WGMMA(S8 | U8, S32, 32, 256, 16, 32, CAN_SATURATE, ""),
    WGMMA(S8 | U8, S32, 8, 24, 8, 32, CAN_SATURATE, ""),
    WGMMA(B1, S32, 32, 256, 16, 256, CAN_AND, ".and.popc"),
    WGMMA(B1, S32, 8, 24, 8, 256, CAN_AND, ".and.popc"),
};

#define MMA_NAME "mma.sync.aligned.$shape.row.col.$d.$a.$b.$d"
#define MMA(sets, in, sums, m, k, width, can, suffix)                                \
    {SHAPE(MMA, sets, in, sums, m, 8, k), .result = &ptx_result, .k_width = (width), \
     .name = MMA_NAME suffix, .abilities = (can)}

static const struct instruction mma[] = {
    MMA(ISA_SINCE_SM80, F16, F32 | F16, 16, 16, 2, 0, ""),
    MMA(ISA_NVIDIA, F16, F32 | F16, 16, 8, 2, 0, ""),
    /* Volta's instruction: four separate products, each on eight threads. */
    {SHAPE(MMA, ISA_NVIDIA, F16, F32 | F16, 8, 8, 4), .name = MMA_NAME, .abilities = CAN_TRANSPOSE},
    MMA(ISA_SINCE_SM80, BF16, F32, 16, 16, 2, 0, ""),
    MMA(ISA_SINCE_SM80, BF16, F32, 16, 8, 2, 0, ""),
    MMA(ISA_SINCE_SM80, TF32, F32, 16, 8, 1, 0, ""),
    MMA(ISA_SINCE_SM80, TF32, F32, 16, 4, 1, 0, ""),
    MMA(ISA_SINCE_SM90, F64, F64, 16, 16, 1, 0, ""),
    MMA(ISA_SINCE_SM90, F64, F64, 16, 8, 1, 0, ""),
    MMA(ISA_SINCE_SM90, F64, F64, 16, 4, 1, 0, ""),
    MMA(ISA_SINCE_SM80, F64, F64, 8, 4, 1, 0, ""),
    MMA(ISA_SINCE_SM89, FP8, F32 | F16, 16, 32, 4, 0, ""),
    MMA(ISA_SINCE_SM89, FP8, F32 | F16, 16, 16, 4, 0, ""),
    MMA(ISA_SINCE_SM80, S8 | U8, S32, 16, 32, 4, CAN_SATURATE, ""),
    MMA(ISA_SINCE_SM80, S8 | U8, S32, 16, 16, 4, CAN_SATURATE, ""),
    MMA(ISA_NVIDIA, S8 | U8, S32, 8, 16, 4, CAN_SATURATE, ""),
    MMA(ISA_SINCE_SM80, S4 | U4, S32, 16, 64, 8, CAN_SATURATE, ""),
    MMA(ISA_SINCE_SM80, S4 | U4, S32, 16, 32, 8, CAN_SATURATE, ""),
    MMA(ISA_NVIDIA, S4 | U4, S32, 8, 32, 8, CAN_SATURATE, ""),
    MMA(ISA_SINCE_SM80, B1, S32, 16, 256, 32, CAN_XOR | CAN_AND, ".xor.popc"),
    MMA(ISA_SINCE_SM80, B1, S32, 16, 128, 32, CAN_XOR | CAN_AND, ".xor.popc"),
    MMA(ISA_SINCE_SM80, B1, S32, 8, 128, 32, CAN_XOR | CAN_AND, ".xor.popc"),
    MMA(ISA_SM75, B1, S32, 8, 128, 32, CAN_XOR, ".xor.popc"),
};

/* The shape and the types go in a descriptor; the opcode has only their kind. */
#define TCGEN05(sets, in, sums, m, least, most, step, k, ctas, can, kind)            \
    {RANGE(TCGEN05, sets, in, sums, m, least, most, step, k), .paired = (ctas) == 2, \
     .name = "tcgen05.mma.cta_group::$ctas.kind::" kind, .abilities = CAN_TRANSPOSE | (can)}
#define TCGEN05_FLOAT(in, sums, k, kind)                                          \
    TCGEN05(ISA_TCGEN05, in, sums, 128, 8, 256, 8, k, 1, CAN_NEGATE, kind),       \
        TCGEN05(ISA_TCGEN05, in, sums, 64, 8, 256, 8, k, 1, CAN_NEGATE, kind),    \
        TCGEN05(ISA_TCGEN05, in, sums, 256, 16, 256, 16, k, 2, CAN_NEGATE, kind), \
        TCGEN05(ISA_TCGEN05, in, sums, 128, 16, 256, 16, k, 2, CAN_NEGATE, kind)
#define TCGEN05_INTEGER(m, least, most, step, ctas) \
    TCGEN05(ISA_SM100, S8 | U8, S32, m, least, most, step, 32, ctas, CAN_SATURATE, "i8")

static const struct instruction tcgen05[] = {
    TCGEN05_FLOAT(BF16, F32, 16, "f16"),  TCGEN05_FLOAT(F16, F32 | F16, 16, "f16"),
    TCGEN05_FLOAT(TF32, F32, 8, "tf32"),  TCGEN05_FLOAT(FP8, F32 | F16, 32, "f8f6f4"),
    TCGEN05_INTEGER(128, 32, 256, 16, 1), TCGEN05_INTEGER(128, 8, 24, 8, 1),
    TCGEN05_INTEGER(64, 32, 256, 16, 1),  TCGEN05_INTEGER(64, 8, 24, 8, 1),
    TCGEN05_INTEGER(256, 32, 256, 32, 2), TCGEN05_INTEGER(128, 32, 256, 32, 2),
};

/* AMD's CDNA */

static const struct fragment mfma_32x32 = {
    .thread = {{COLUMN(1), COLUMN(2), COLUMN(4), COLUMN(8), COLUMN(16), ROW(4)}},
    .element = {{ROW(1), ROW(2), ROW(8), ROW(16)}},
};
static const struct fragment mfma_16x16 = {
    .thread = {{COLUMN(1), COLUMN(2), COLUMN(4), COLUMN(8), ROW(4), ROW(8)}},
    .element = {{ROW(1), ROW(2)}},
};
static const struct fragment mfma_16x16_f64 = {
    .thread = {{COLUMN(1), COLUMN(2), COLUMN(4), COLUMN(8), ROW(1), ROW(2)}},
    .element = {{ROW(4), ROW(8)}},
};
static const struct fragment mfma_4x64 = {
    .thread = {{COLUMN(1), COLUMN(2), COLUMN(4), COLUMN(8), COLUMN(16), COLUMN(32)}},
    .element = {{ROW(1), ROW(2)}},
};
static const struct fragment mfma_64x4 = {
    .thread = {{COLUMN(1), COLUMN(2), ROW(4), ROW(8), ROW(16), ROW(32)}},
    .element = {{ROW(1), ROW(2)}},
};

enum {
    CDNA_1_2 = ISA_GFX908 | ISA_GFX90A,
    SINCE_CDNA_3 = ISA_GFX942 | ISA_GFX950,
    SINCE_CDNA_2 = ISA_GFX90A | SINCE_CDNA_3,
};

#define MFMA(sets, in, sums, m, n, k, width, intrinsic)                                   \
    {SHAPE(MFMA, sets, in, sums, m, n, k), .result = &mfma_##m##x##n, .k_width = (width), \
     .name = "llvm.amdgcn.mfma." intrinsic}

/*
 * 4x64 and 64x4 lay the sixteen 4x4 blocks of one instruction side by side, which then share the
 * narrow operand. Gluon fills that operand's lanes with sixteen steps along K instead, and issues
 * the instruction once for each; so both depths are rows.
 */
#define MFMA_THIN(sets, in, sums, k, intrinsic)              \
    MFMA(sets, in, sums, 4, 64, 16 * (k), k, intrinsic),     \
        MFMA(sets, in, sums, 4, 64, k, k, intrinsic),        \
        MFMA(sets, in, sums, 64, 4, 16 * (k), k, intrinsic), \
        MFMA(sets, in, sums, 64, 4, k, k, intrinsic)

static const struct instruction mfma[] = {
    MFMA(ISA_GFX950, F16, F32, 32, 32, 16, 8, "f32.32x32x16.f16"),
    MFMA(ISA_CDNA, F16, F32, 32, 32, 8, 4, "f32.32x32x8f16"),
    MFMA(ISA_GFX950, F16, F32, 16, 16, 32, 8, "f32.16x16x32.f16"),
    MFMA(ISA_CDNA, F16, F32, 16, 16, 16, 4, "f32.16x16x16f16"),
    MFMA_THIN(ISA_CDNA, F16, F32, 4, "f32.4x4x4f16"),

    MFMA(ISA_GFX950, BF16, F32, 32, 32, 16, 8, "f32.32x32x16.bf16"),
    MFMA(SINCE_CDNA_2, BF16, F32, 32, 32, 8, 4, "f32.32x32x8bf16.1k"),
    MFMA(CDNA_1_2, BF16, F32, 32, 32, 4, 2, "f32.32x32x4bf16"),
    MFMA(ISA_GFX950, BF16, F32, 16, 16, 32, 8, "f32.16x16x32.bf16"),
    MFMA(SINCE_CDNA_2, BF16, F32, 16, 16, 16, 4, "f32.16x16x16bf16.1k"),
    MFMA(CDNA_1_2, BF16, F32, 16, 16, 8, 2, "f32.16x16x8bf16"),
    MFMA_THIN(SINCE_CDNA_2, BF16, F32, 4, "f32.4x4x4bf16.1k"),
    MFMA_THIN(CDNA_1_2, BF16, F32, 2, "f32.4x4x2bf16"),

    MFMA(ISA_GFX942, TF32, F32, 32, 32, 4, 2, "f32.32x32x4.xf32"),
    MFMA(ISA_GFX942, TF32, F32, 16, 16, 8, 2, "f32.16x16x8.xf32"),

    MFMA(ISA_CDNA, F32, F32, 32, 32, 2, 1, "f32.32x32x2f32"),
    MFMA(ISA_CDNA, F32, F32, 16, 16, 4, 1, "f32.16x16x4f32"),
    MFMA_THIN(ISA_CDNA, F32, F32, 1, "f32.4x4x1f32"),

    {SHAPE(MFMA, SINCE_CDNA_2, F64, F64, 16, 16, 4), .result = &mfma_16x16_f64, .k_width = 1,
     .name = "llvm.amdgcn.mfma.f64.16x16x4f64"},

    MFMA(ISA_GFX942, FP8_FNUZ, F32, 32, 32, 16, 8, "f32.32x32x16.$a.$b"),
    MFMA(ISA_GFX942, FP8_FNUZ, F32, 16, 16, 32, 8, "f32.16x16x32.$a.$b"),
    MFMA(ISA_GFX950, FP8, F32, 32, 32, 64, 16, "scale.f32.32x32x64.f8f6f4"),
    MFMA(ISA_GFX950, FP8, F32, 32, 32, 16, 8, "f32.32x32x16.$a.$b"),
    MFMA(ISA_GFX950, FP8, F32, 16, 16, 128, 16, "scale.f32.16x16x128.f8f6f4"),
    MFMA(ISA_GFX950, FP8, F32, 16, 16, 32, 8, "f32.16x16x32.$a.$b"),

    MFMA(ISA_GFX950, S8, S32, 32, 32, 32, 16, "i32.32x32x32.i8"),
    MFMA(SINCE_CDNA_3, S8, S32, 32, 32, 16, 8, "i32.32x32x16.i8"),
    MFMA(CDNA_1_2, S8, S32, 32, 32, 8, 4, "i32.32x32x8i8"),
    MFMA(ISA_GFX950, S8, S32, 16, 16, 64, 16, "i32.16x16x64.i8"),
    MFMA(SINCE_CDNA_3, S8, S32, 16, 16, 32, 8, "i32.16x16x32.i8"),
    MFMA(CDNA_1_2, S8, S32, 16, 16, 16, 4, "i32.16x16x16i8"),
    MFMA_THIN(ISA_CDNA, S8, S32, 4, "i32.4x4x4i8"),
};

/* Both makers have instructions called WMMA. */

static const struct fragment wmma_interleaved = {
    .thread = {{COLUMN(1), COLUMN(2), COLUMN(4), COLUMN(8), ROW(1)}},
    .element = {{ROW(2), ROW(4), ROW(8)}},
};
static const struct fragment wmma_halved = {
    .thread = {{COLUMN(1), COLUMN(2), COLUMN(4), COLUMN(8), ROW(8)}},
    .element = {{ROW(1), ROW(2), ROW(4)}},
};

#define WMMA(set, in, sums, k, width, intrinsic)                                                \
    {SHAPE(WMMA, ISA_##set, in, sums, 16, 16, k),                                               \
     .result = ISA_##set == ISA_GFX1100 ? &wmma_interleaved : &wmma_halved, .k_width = (width), \
     .name = "llvm.amdgcn.wmma." intrinsic, .abilities = (sums) == S32 ? CAN_SATURATE : 0}

/* PTX does not say which thread holds what. */
#define PTX_WMMA(sets, in, sums, m, n, k, can, opcode) \
    {SHAPE(WMMA, sets, in, sums, m, n, k), .name = "wmma.mma" opcode, .abilities = (can)}
#define PTX_WMMA_K16(sets, in, sums, can, opcode)                           \
    PTX_WMMA(sets, in, sums, 16, 16, 16, CAN_TRANSPOSE | (can), opcode),    \
        PTX_WMMA(sets, in, sums, 32, 8, 16, CAN_TRANSPOSE | (can), opcode), \
        PTX_WMMA(sets, in, sums, 8, 32, 16, CAN_TRANSPOSE | (can), opcode)
#define TYPED ".sync.aligned.row.col.$shape.$d.$a.$b.$d"

static const struct instruction wmma[] = {
    WMMA(GFX1100, F16, F32 | F16, 16, 16, "$d.16x16x16.f16"),
    WMMA(GFX1100, BF16, F32 | BF16, 16, 16, "$d.16x16x16.bf16"),
    WMMA(GFX1100, S8 | U8, S32, 16, 16, "i32.16x16x16.iu8"),
    WMMA(GFX1100, S4 | U4, S32, 16, 16, "i32.16x16x16.iu4"),

    WMMA(GFX1200, F16, F32 | F16, 16, 4, "$d.16x16x16.f16"),
    WMMA(GFX1200, BF16, F32 | BF16, 16, 4, "$d.16x16x16.bf16"),
    WMMA(GFX1200, FP8, F32, 16, 8, "f32.16x16x16.$a.$b"),
    WMMA(GFX1200, S8 | U8, S32, 16, 8, "i32.16x16x16.iu8"),
    WMMA(GFX1200, S4 | U4, S32, 32, 16, "i32.16x16x32.iu4"),
    WMMA(GFX1200, S4 | U4, S32, 16, 8, "i32.16x16x16.iu4"),

    WMMA(GFX1250, F16, F32 | F16, 32, 8, "$d.16x16x32.f16"),
    WMMA(GFX1250, BF16, F32 | BF16, 32, 8, "$d.16x16x32.bf16"),
    WMMA(GFX1250, F32, F32, 4, 2, "f32.16x16x4.f32"),
    WMMA(GFX1250, FP8, F32 | F16, 128, 8, "$d.16x16x128.$a.$b"),
    WMMA(GFX1250, FP8, F32 | F16, 64, 8, "$d.16x16x64.$a.$b"),
    WMMA(GFX1250, S8 | U8, S32, 64, 8, "i32.16x16x64.iu8"),

    PTX_WMMA_K16(ISA_NVIDIA, F16, F32 | F16, 0, ".sync.aligned.row.col.$shape.$d.$d"),
    PTX_WMMA_K16(ISA_SINCE_SM80, BF16, F32, 0, TYPED),
    PTX_WMMA_K16(ISA_NVIDIA, S8, S32, CAN_SATURATE, TYPED),
    PTX_WMMA_K16(ISA_NVIDIA, U8, S32, CAN_SATURATE, TYPED),
    PTX_WMMA(ISA_SINCE_SM80, TF32, F32, 16, 16, 8, CAN_TRANSPOSE, TYPED),
    PTX_WMMA(ISA_SINCE_SM80, F64, F64, 8, 8, 4, CAN_TRANSPOSE, TYPED),
    PTX_WMMA(ISA_NVIDIA, S4, S32, 8, 8, 32, CAN_SATURATE, TYPED),
    PTX_WMMA(ISA_NVIDIA, U4, S32, 8, 8, 32, CAN_SATURATE, TYPED),
    PTX_WMMA(ISA_SINCE_SM80, B1, S32, 8, 8, 128, CAN_XOR | CAN_AND, ".xor.popc" TYPED),
    PTX_WMMA(ISA_SM75, B1, S32, 8, 8, 128, CAN_XOR, ".xor.popc" TYPED),
};

/* Without matrix units a thread widens two inputs and adds their product to one sum. */
#define SIMT(in, sums, operation)                                               \
    {SHAPE(SIMT, ISA_NVIDIA | ISA_AMD, in, sums, 1, 1, 1), .name = (operation), \
     .abilities = CAN_TRANSPOSE}

static const struct instruction simt[] = {
    SIMT(F32 | TF32 | F16 | BF16 | FP8 | FP8_FNUZ, F32, "llvm.fma.f32"),
    SIMT(F64, F64, "llvm.fma.f64"),
    SIMT(S8 | U8 | S4 | U4, S32, "mul and add"),
};

const struct instruction *instruction_table(enum family family, size_t *count)
{
    static const struct {
        const struct instruction *rows;
        size_t count;
    } tables[FAMILY_COUNT] = {
        [FAMILY_WGMMA] = {wgmma, G_N_ELEMENTS(wgmma)},
        [FAMILY_MMA] = {mma, G_N_ELEMENTS(mma)},
        [FAMILY_TCGEN05] = {tcgen05, G_N_ELEMENTS(tcgen05)},
        [FAMILY_MFMA] = {mfma, G_N_ELEMENTS(mfma)},
        [FAMILY_WMMA] = {wmma, G_N_ELEMENTS(wmma)},
        [FAMILY_SIMT] = {simt, G_N_ELEMENTS(simt)},
    };
    *count = tables[family].count;
    return tables[family].rows;
}
