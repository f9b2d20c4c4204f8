//go:build !purego

package half

import "github.com/klauspost/cpuid/v2"

var narrow, widen = func() (func([]uint16, []float32), func([]float32, []uint16)) {
	if !cpuid.CPU.Supports(cpuid.AVX, cpuid.F16C) {
		return nil, nil
	}
	return narrowF16C, widenF16C
}()
