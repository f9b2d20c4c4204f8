//go:build !purego

package masks

import (
	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
)

var routineSets = isa.Table[routineSet]{isa.AVX2: &avx2, isa.AVX512: &avx2}

var avx2 = routineSet{
	uint32:  folds[uint32]{kernel.SumOp: foldSumUint32, kernel.MinOp: foldMinUint32, kernel.MaxOp: foldMaxUint32},
	uint64:  folds[uint64]{kernel.SumOp: foldSumUint64, kernel.MinOp: foldMinUint64, kernel.MaxOp: foldMaxUint64},
	int32:   folds[int32]{kernel.MinOp: foldMinInt32, kernel.MaxOp: foldMaxInt32},
	int64:   folds[int64]{kernel.MinOp: foldMinInt64, kernel.MaxOp: foldMaxInt64},
	float32: folds[float32]{kernel.SumOp: foldSumFloat32, kernel.MinOp: foldMinFloat32, kernel.MaxOp: foldMaxFloat32},
	float64: folds[float64]{kernel.SumOp: foldSumFloat64, kernel.MinOp: foldMinFloat64, kernel.MaxOp: foldMaxFloat64},
}

// widenVectors is Widen for as many ids as fill vectors. The routines are called directly, so that aligned can stay on the stack.
func widenVectors[U uint8 | uint16 | uint32](dst []int32, ids []U, aligned []byte, spare, pitch int32) (done int, greatest uint32) {
	switch done = len(ids) &^ 7; {
	case isa.Active() == isa.Portable:
		return 0, 0
	case raw.SizeOf[U]() == 1:
		return done, widenUint8(dst[:done], raw.Slice[uint8](ids), aligned[:done/8], spare, pitch)
	case raw.SizeOf[U]() == 2:
		return done, widenUint16(dst[:done], raw.Slice[uint16](ids), aligned[:done/8], spare, pitch)
	default:
		return done, widenUint32(dst[:done], raw.Slice[uint32](ids), aligned[:done/8], spare, pitch)
	}
}
