//go:build !purego

package quick

import "github.com/godpp/godpp/internal/base/isa"

var routineSets = isa.Table[routineSet]{
	isa.AVX2: {
		routines[int32]{8, partition32AVX2, network32AVX2, ordered32AVX2, merge32AVX2},
		routines[int64]{4, partition64AVX2, network64AVX2, ordered64AVX2, merge64AVX2},
	},
	isa.AVX512: {
		routines[int32]{16, partition32AVX512, network32AVX512, ordered32AVX512, merge32AVX512},
		routines[int64]{8, partition64AVX512, network64AVX512, ordered64AVX512, merge64AVX512},
	},
}
