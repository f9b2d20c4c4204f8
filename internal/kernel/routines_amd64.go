//go:build !purego

package kernel

import "github.com/godpp/godpp/internal/base/isa"

var routineSets = isa.Table[routineSet]{isa.AVX2: &avx2, isa.AVX512: avx512()}

// avx512 replaces the routines that gain from wider vectors or from masks.
func avx512() *routineSet {
	s := avx2
	widen(&s.uint32, scanSumWideUint32, markChangesWideUint32, markRangeWideUint32, filterWideUint32)
	widen(&s.uint64, scanSumWideUint64, markChangesWideUint64, markRangeWideUint64, filterWideUint64)
	widen(&s.float32, scanSumWideFloat32, markChangesWideFloat32, markRangeWideFloat32, filterWideFloat32)
	widen(&s.float64, scanSumWideFloat64, markChangesWideFloat64, markRangeWideFloat64, filterWideFloat64)
	s.uint32.compress, s.uint64.compress = compressWideUint32, compressWideUint64
	s.positions, s.packsExactly = positionsWideInt32, true
	return &s
}

func widen[T any](r *typeRoutines[T], scan scanRoutine[T], markChanges func([]bool, []T), markRange func([]bool, []T, T, T, bool), filter filterRoutine[T]) {
	r.operators[SumOp].scan, r.markChanges, r.markRange, r.filter = scan, markChanges, markRange, filter
}

var avx2 = routineSet{
	uint32: typeRoutines[uint32]{
		operators: [MaxOp + 1]operatorRoutines[uint32]{
			SumOp: {foldSumUint32, foldRunsSumUint32, scanSumUint32, scanSegmentsSumUint32},
			MinOp: {foldMinUint32, foldRunsMinUint32, scanMinUint32, scanSegmentsMinUint32},
			MaxOp: {foldMaxUint32, foldRunsMaxUint32, scanMaxUint32, scanSegmentsMaxUint32},
		},
		dot: dotUint32, axpy: axpyUint32, markChanges: markChangesUint32,
		markRange: markRangeUint32, filter: filterUint32, classify: classifyUint32, compress: compressUint32, reverse: reverseUint32, mirror: mirrorUint32,
	},
	uint64: typeRoutines[uint64]{
		operators: [MaxOp + 1]operatorRoutines[uint64]{
			SumOp: {foldSumUint64, foldRunsSumUint64, scanSumUint64, scanSegmentsSumUint64},
			MinOp: {foldMinUint64, foldRunsMinUint64, scanMinUint64, scanSegmentsMinUint64},
			MaxOp: {foldMaxUint64, foldRunsMaxUint64, scanMaxUint64, scanSegmentsMaxUint64},
		},
		dot: dotUint64, axpy: axpyUint64, markChanges: markChangesUint64,
		markRange: markRangeUint64, filter: filterUint64, classify: classifyUint64, compress: compressUint64, reverse: reverseUint64, mirror: mirrorUint64,
	},
	int32: typeRoutines[int32]{
		operators: [MaxOp + 1]operatorRoutines[int32]{
			MinOp: {foldMinInt32, foldRunsMinInt32, scanMinInt32, scanSegmentsMinInt32},
			MaxOp: {foldMaxInt32, foldRunsMaxInt32, scanMaxInt32, scanSegmentsMaxInt32},
		},
	},
	int64: typeRoutines[int64]{
		operators: [MaxOp + 1]operatorRoutines[int64]{
			MinOp: {foldMinInt64, foldRunsMinInt64, scanMinInt64, scanSegmentsMinInt64},
			MaxOp: {foldMaxInt64, foldRunsMaxInt64, scanMaxInt64, scanSegmentsMaxInt64},
		},
	},
	float32: typeRoutines[float32]{
		operators: [MaxOp + 1]operatorRoutines[float32]{
			SumOp: {foldSumFloat32, foldRunsSumFloat32, scanSumFloat32, scanSegmentsSumFloat32},
			MinOp: {foldMinFloat32, foldRunsMinFloat32, scanMinFloat32, scanSegmentsMinFloat32},
			MaxOp: {foldMaxFloat32, foldRunsMaxFloat32, scanMaxFloat32, scanSegmentsMaxFloat32},
		},
		dot: dotFloat32, axpy: axpyFloat32, markChanges: markChangesFloat32,
		markRange: markRangeFloat32, filter: filterFloat32, classify: classifyFloat32, scanTotal: scanTotalFloat32,
	},
	float64: typeRoutines[float64]{
		operators: [MaxOp + 1]operatorRoutines[float64]{
			SumOp: {foldSumFloat64, foldRunsSumFloat64, scanSumFloat64, scanSegmentsSumFloat64},
			MinOp: {foldMinFloat64, foldRunsMinFloat64, scanMinFloat64, scanSegmentsMinFloat64},
			MaxOp: {foldMaxFloat64, foldRunsMaxFloat64, scanMaxFloat64, scanSegmentsMaxFloat64},
		},
		dot: dotFloat64, axpy: axpyFloat64, markChanges: markChangesFloat64,
		markRange: markRangeFloat64, filter: filterFloat64, classify: classifyFloat64, scanTotal: scanTotalFloat64,
	},
	positions:   positionsInt32,
	streamLines: streamLines,
	fence:       fence,
}
