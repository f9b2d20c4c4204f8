//go:build !purego

package half

import "github.com/godpp/godpp/internal/base/isa"

var (
	f16c        = routineSet{narrow: narrowF16C, widen: widenF16C}
	routineSets = isa.Table[routineSet]{isa.AVX2: &f16c, isa.AVX512: &f16c}
)
