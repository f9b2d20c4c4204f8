//go:build !purego

package butterfly

import "github.com/godpp/godpp/internal/base/isa"

var routineSets = isa.Table[Set]{
	isa.AVX2: {
		[]*Kernels[float32]{&kernelsF32AVX2, portableSet.Single[0]},
		[]*Kernels[float64]{&kernelsF64AVX2, portableSet.Double[0]},
	},
	isa.AVX512: {
		[]*Kernels[float32]{&kernelsF32AVX512, &kernelsF32AVX2, portableSet.Single[0]},
		[]*Kernels[float64]{&kernelsF64AVX512, &kernelsF64AVX2, portableSet.Double[0]},
	},
}
