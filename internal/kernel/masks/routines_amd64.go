//go:build !purego

package masks

import (
	"github.com/godpp/godpp/internal/base/isa"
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
