// The AVX2 twins of the methods in block.go and tabulate.go. Each vector holds four labels. They do the same operations
// in the same order, so results agree unless the compiler fuses the portable code's multiplications with its additions.
// They check no bounds: a block has at least one label and one edge, and block.reserve has sized its arrays.

#include "go_asm.h"
#include "textflag.h"

DATA constants<>+0(SB)/8, $0x7FFFFFFFFFFFFFFF // all but the sign
DATA constants<>+8(SB)/8, $1e288              // impossible
DATA constants<>+16(SB)/8, $-1e288
DATA constants<>+24(SB)/8, $1e268             // nearlyImpossible
DATA constants<>+32(SB)/8, $-1e268
DATA constants<>+40(SB)/8, $0.5
DATA constants<>+48(SB)/8, $1.0
GLOBL constants<>(SB), RODATA|NOPTR, $56

// Every function keeps these. Y0 is the scratch of SMOOTH_MIN.
#define BLOCK DI
#define ROW R8 // the bytes of a row
#define ZERO Y15
#define MAGNITUDE Y14
#define KERNEL_WIDTH Y13
#define KERNEL_CURVE Y12
#define IMPOSSIBLE Y11
#define NEARLY Y10

#define PROLOGUE \
	MOVQ block_width(BLOCK), ROW; \
	SHLQ $3, ROW; \
	VXORPD ZERO, ZERO, ZERO; \
	VBROADCASTSD constants<>+0(SB), MAGNITUDE; \
	VBROADCASTSD constants<>+8(SB), IMPOSSIBLE; \
	VBROADCASTSD constants<>+24(SB), NEARLY; \
	VBROADCASTSD (block_step+Step_Kernel+0)(BLOCK), KERNEL_WIDTH; \
	VBROADCASTSD (block_step+Step_Kernel+8)(BLOCK), KERNEL_CURVE

// x = Kernel.Min(x, y). It overwrites y.
#define SMOOTH_MIN(x, y) \
	VSUBPD y, x, Y0; \
	VMINPD y, x, x; \
	VANDPD MAGNITUDE, Y0, Y0; \
	VSUBPD KERNEL_WIDTH, Y0, Y0; \
	VMINPD ZERO, Y0, Y0; \
	VMULPD KERNEL_CURVE, Y0, y; \
	VMULPD Y0, y, y; \
	VSUBPD y, x, x

// COPY copies whole vectors, at least one. It overwrites CX and Y1, and loop names its label.
#define COPY(from, to, bytes, loop) \
	XORQ CX, CX; \
loop: \
	VMOVUPD (from)(CX*1), Y1; \
	VMOVUPD Y1, (to)(CX*1); \
	ADDQ $32, CX; \
	CMPQ CX, bytes; \
	JLT loop

// AHEAD is the number of ends by which each stage of the prefetching leads the next.
#define AHEAD 8

// func gatherVectors(b *block)
TEXT ·gatherVectors(SB), NOSPLIT, $8-8
	MOVQ b+0(FP), BLOCK
	PROLOGUE
	MOVQ    block_focus(BLOCK), SI
	MOVQ    block_port(BLOCK), AX
	MOVLQSX focusPort_firstEnd(AX), BX
	MOVQ    focus_ends(SI), R9
	LEAQ    (R9)(BX*4), AX
	MOVQ    AX, ends-8(SP)
	MOVQ    block_need(BLOCK), R10 // the present edge's row of need
	XORQ    R9, R9                 // e

edge:
	MOVQ ends-8(SP), AX

	// A focus with colours outgrows the cache. Fetch the edge of a later end, and the far cells and columns of a nearer one.
	CMPQ       (focus_colours+8)(SI), $0
	JEQ        fetched
	LEAQ       (8*AHEAD)(AX)(R9*4), BX
	SUBQ       focus_ends(SI), BX
	SHRQ       $2, BX
	CMPQ       BX, (focus_ends+8)(SI)
	JGE        fetched
	MOVLQSX    (8*AHEAD)(AX)(R9*4), BX
	SHRQ       $1, BX
	IMULQ      $focusEdge__size, BX
	ADDQ       focus_edges(SI), BX
	PREFETCHT0 (BX)
	PREFETCHT0 (focusEdge__size-1)(BX)
	MOVLQSX    (4*AHEAD)(AX)(R9*4), BX
	MOVQ       BX, CX
	NOTQ       CX
	ANDQ       $1, CX                        // the far side
	SHRQ       $1, BX
	IMULQ      $focusEdge__size, BX
	ADDQ       focus_edges(SI), BX
	MOVQ       focusEdge_firstCell(BX)(CX*8), CX
	MOVQ       focus_multiplier(SI), DX
	PREFETCHT0 (DX)(CX*8)
	MOVQ       focus_frozenNeed(SI), DX
	PREFETCHT0 (DX)(CX*8)
	IMUL3Q     $Entry__size, focusEdge_firstColumn(BX), CX
	ADDQ       focus_columns(SI), CX
	PREFETCHT0 (CX)

fetched:
	MOVLQSX (AX)(R9*4), R11
	MOVQ    R11, R13
	ANDQ    $1, R11                  // the own side
	MOVQ    R11, R12
	XORQ    $1, R12                  // the far side
	SHRQ    $1, R13
	IMULQ   $focusEdge__size, R13
	ADDQ    focus_edges(SI), R13     // the edge

	// need starts as frozenNeed.
	MOVQ focus_frozenNeed(SI), DX
	MOVQ focusEdge_firstCell(R13)(R11*8), AX
	LEAQ (DX)(AX*8), AX
	COPY(AX, R10, ROW, start)

	// idle is the least of frozen and of the far side's frozenNeed + multiplier.
	MOVQ         focusEdge_firstCell(R13)(R12*8), AX
	MOVQ         focus_multiplier(SI), BX
	LEAQ         (BX)(AX*8), BX                   // the far multipliers
	LEAQ         (DX)(AX*8), DX
	MOVLQSX      focusEdge_width(R13)(R12*4), CX
	VBROADCASTSD focusEdge_frozen(R13), Y1

idle:
	VMOVUPD -32(DX)(CX*8), Y2
	VADDPD  -32(BX)(CX*8), Y2, Y2
	VMINPD  Y2, Y1, Y1
	SUBQ    $4, CX
	JGT     idle

	VEXTRACTF128 $1, Y1, X2
	VMINPD       X2, X1, X1
	VPERMILPD    $1, X1, X2
	VMINSD       X2, X1, X1
	MOVQ         block_idle(BLOCK), AX
	VMOVSD       X1, (AX)(R9*8)

	MOVQ  focusEdge_firstColumn(R13), DX
	MOVQ  focusEdge_lastColumn(R13), R13
	IMULQ $Entry__size, DX
	IMULQ $Entry__size, R13
	ADDQ  focus_columns(SI), DX
	ADDQ  focus_columns(SI), R13
	JMP   moreColumns

column:
	MOVWQZX Entry_Label(DX)(R11*2), AX
	MOVWQZX Entry_Label(DX)(R12*2), CX
	VMOVSD  Entry_Value(DX), X2
	VADDSD  (BX)(CX*8), X2, X2
	VMOVSD  (R10)(AX*8), X1
	SMOOTH_MIN(Y1, Y2)
	VMOVSD  X1, (R10)(AX*8)
	ADDQ    $Entry__size, DX

moreColumns:
	CMPQ DX, R13
	JCS  column

	ADDQ ROW, R10
	INCQ R9
	CMPQ R9, block_edges(BLOCK)
	JLT  edge

	// Copy the multipliers, and mark the cells with no column or a banned label.
	VBROADCASTSD constants<>+16(SB), Y9
	MOVQ         block_port(BLOCK), AX
	MOVQ         focusPort_firstCell(AX), AX
	MOVQ         focus_multiplier(SI), BX
	LEAQ         (BX)(AX*8), BX
	MOVQ         block_need(BLOCK), AX
	MOVQ         block_multiplier(BLOCK), DX
	SUBQ         AX, R10
	XORQ         CX, CX

mark:
	VMOVUPD   (AX)(CX*1), Y1
	VMOVUPD   (BX)(CX*1), Y2
	VMAXPD    Y1, Y2, Y3
	VCMPPD    $13, NEARLY, Y3, Y3  // ≥
	VBLENDVPD Y3, IMPOSSIBLE, Y1, Y1
	VBLENDVPD Y3, Y9, Y2, Y2
	VMOVUPD   Y1, (AX)(CX*1)
	VMOVUPD   Y2, (DX)(CX*1)
	ADDQ      $32, CX
	CMPQ      CX, R10
	JLT       mark

	VZEROUPPER
	RET

// func tabulateVectors(b *block)
TEXT ·tabulateVectors(SB), NOSPLIT, $0-8
	MOVQ b+0(FP), BLOCK
	PROLOGUE
	MOVQ  block_depth(BLOCK), R9
	IMULQ ROW, R9                 // the offset of a layer's last row
	LEAQ  (R9)(ROW*1), R10        // the bytes of a layer
	MOVQ  block_edges(BLOCK), R11
	MOVQ  R11, SI
	IMULQ R10, SI
	ADDQ  block_after(BLOCK), SI  // the next layer
	IMULQ ROW, R11
	ADDQ  block_multiplier(BLOCK), R11   // the end of the present edge's multipliers

	// The last layer has the degree costs.
	MOVQ block_port(BLOCK), AX
	MOVQ focusPort_firstRow(AX), AX
	MOVQ block_focus(BLOCK), BX
	MOVQ focus_rows(BX), BX
	LEAQ (BX)(AX*8), BX
	COPY(BX, SI, R10, degreeCosts)

edge:
	MOVQ SI, DX
	SUBQ R10, DX  // the own layer
	SUBQ ROW, R11
	XORQ BX, BX   // the labels' offset in a row

labels:
	VMOVUPD (R11)(BX*1), Y4
	VMOVUPD (SI)(BX*1), Y1
	MOVQ    BX, CX

degree:
	LEAQ    (CX)(ROW*1), AX
	VMOVUPD (SI)(AX*1), Y3
	VSUBPD  Y4, Y3, Y2
	SMOOTH_MIN(Y1, Y2)
	VMOVUPD Y1, (DX)(CX*1)
	VMOVAPD Y3, Y1
	MOVQ    AX, CX
	CMPQ    CX, R9
	JLT     degree

	VMOVUPD Y1, (DX)(CX*1)
	ADDQ    $32, BX
	CMPQ    BX, ROW
	JLT     labels

	MOVQ DX, SI
	CMPQ SI, block_after(BLOCK)
	JHI  edge

	MOVQ block_value(BLOCK), DX
	COPY(SI, DX, ROW, value)

	VZEROUPPER
	RET

// func ascendVectors(b *block, rest *float64, frozen float64) (done int)
TEXT ·ascendVectors(SB), NOSPLIT, $0-32
	MOVQ b+0(FP), BLOCK
	PROLOGUE
	MOVQ  block_depth(BLOCK), R9
	IMULQ ROW, R9                  // the offset of a layer's last row
	MOVQ  block_before(BLOCK), R10
	MOVQ  block_after(BLOCK), SI   // the present edge's layer
	XORQ  R11, R11                 // e
	XORQ  R12, R12                 // the offset of its rows of need and multiplier
	XORQ  CX, CX

	// No edge has been taken yet.
noEdge:
	VMOVUPD ZERO, (R10)(CX*1)
	ADDQ    $32, CX
	CMPQ    CX, ROW
	JLT     noEdge

	LEAQ (R9)(ROW*1), AX

someEdge:
	VMOVUPD IMPOSSIBLE, (R10)(CX*1)
	ADDQ    $32, CX
	CMPQ    CX, AX
	JLT     someEdge

edge:
	// block.joinAround, with without in Y9.
	ADDQ         R9, SI
	ADDQ         ROW, SI
	VBROADCASTSD frozen+16(FP), Y9
	VBLENDPD     $1, Y9, IMPOSSIBLE, Y9
	MOVQ         rest+8(FP), DX
	MOVQ         block_with(BLOCK), R13
	XORQ         BX, BX

joinLabels:
	VMOVUPD (DX)(BX*1), Y4     // cost
	VADDPD  (SI)(BX*1), Y4, Y5 // cost + after
	VMOVAPD IMPOSSIBLE, Y6     // with
	MOVQ    BX, CX

joinDegree:
	VMOVUPD (R10)(CX*1), Y3
	VADDPD  Y3, Y5, Y2
	SMOOTH_MIN(Y9, Y2)
	ADDQ    ROW, CX
	VADDPD  (SI)(CX*1), Y4, Y5
	VADDPD  Y3, Y5, Y2
	SMOOTH_MIN(Y6, Y2)
	CMPQ    CX, R9
	JLT     joinDegree

	VADDPD  (R10)(CX*1), Y5, Y2
	SMOOTH_MIN(Y9, Y2)
	VMOVUPD Y6, (R13)(BX*1)
	ADDQ    $32, BX
	CMPQ    BX, ROW
	JLT     joinLabels

	// Take the minimum across the lanes that have labels.
	CMPQ       block_labels(BLOCK), $2
	JLT        joined
	VPERMILPD  $5, Y9, Y2
	SMOOTH_MIN(Y9, Y2)
	JEQ        joined
	VPERM2F128 $1, Y9, Y9, Y2
	SMOOTH_MIN(Y9, Y2)

joined:
	VUCOMISD X10, X9
	JCC      return  // without ≥ NEARLY

	// block.average
	MOVQ         block_idle(BLOCK), AX
	VBROADCASTSD (AX)(R11*8), Y8
	MOVQ         block_focus(BLOCK), AX
	VBROADCASTSD focus_reach(AX), Y7
	VADDPD       Y7, Y8, Y7                 // idle + reach
	MOVQ         focus_multiplier(AX), DX
	MOVQ         block_port(BLOCK), AX
	MOVQ         focusPort_firstCell(AX), AX
	LEAQ         (DX)(AX*8), DX             // the stored multipliers
	XORQ         BX, BX

average:
	MOVQ         block_need(BLOCK), AX
	VMOVUPD      (AX)(R12*1), Y1
	MOVQ         block_multiplier(BLOCK), AX
	VMOVUPD      (AX)(R12*1), Y4
	VMOVUPD      (R13)(BX*1), Y2
	VMAXPD       Y1, Y2, Y6
	VCMPPD       $13, NEARLY, Y6, Y6       // the labels that cannot take the edge,
	VSUBPD       Y1, Y7, Y5
	VMAXPD       Y4, Y5, Y5                // and their multiplier
	VSUBPD       Y1, Y2, Y2
	VADDPD       Y8, Y2, Y2
	VSUBPD       Y9, Y2, Y2
	VBROADCASTSD constants<>+40(SB), Y0
	VMULPD       Y0, Y2, Y2                // best
	VBROADCASTSD constants<>+32(SB), Y0
	VCMPPD       $2, Y0, Y4, Y3            // A label with no multiplier yet goes from 0, with a stride of 1.
	VANDNPD      Y4, Y3, Y4
	VBROADCASTSD (block_step+Step_Stride)(BLOCK), Y1
	VBROADCASTSD constants<>+48(SB), Y0
	VBLENDVPD    Y3, Y0, Y1, Y1
	VSUBPD       Y4, Y2, Y2
	VMULPD       Y1, Y2, Y2
	VADDPD       Y2, Y4, Y4
	VBLENDVPD    Y6, Y5, Y4, Y4            // multiplier
	VMOVUPD      (DX)(R12*1), Y1
	VCMPPD       $13, NEARLY, Y1, Y3
	VBLENDVPD    Y3, Y1, Y4, Y1
	VMOVUPD      Y1, (DX)(R12*1)

	// The edge joins those before.
	LEAQ    (R9)(BX*1), CX
	VMOVUPD (R10)(CX*1), Y1

extend:
	MOVQ    CX, AX
	SUBQ    ROW, CX
	VMOVUPD (R10)(CX*1), Y3
	VSUBPD  Y4, Y3, Y2
	SMOOTH_MIN(Y1, Y2)
	VMOVUPD Y1, (R10)(AX*1)
	VMOVAPD Y3, Y1
	CMPQ    CX, ROW
	JGE     extend

	ADDQ $32, R12
	ADDQ $32, BX
	CMPQ BX, ROW
	JLT  average

	INCQ R11
	CMPQ R11, block_edges(BLOCK)
	JLT  edge

	// The port's value joins all edges with the degree costs, which are the last layer.
	MOVQ block_value(BLOCK), DX
	ADDQ ROW, R9
	XORQ BX, BX

valueLabels:
	VMOVAPD IMPOSSIBLE, Y1
	MOVQ    BX, CX

valueDegree:
	VMOVUPD (R10)(CX*1), Y2
	VADDPD  (SI)(CX*1), Y2, Y2
	SMOOTH_MIN(Y1, Y2)
	ADDQ    ROW, CX
	CMPQ    CX, R9
	JLT     valueDegree

	VMOVUPD Y1, (DX)(BX*1)
	ADDQ    $32, BX
	CMPQ    BX, ROW
	JLT     valueLabels

return:
	MOVQ R11, done+24(FP)
	VZEROUPPER
	RET
