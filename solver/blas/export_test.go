package blas

import "testing"

// TakeEverySize leaves nothing to gonum for being small, until the test ends.
func TakeEverySize(t *testing.T) {
	matrices, gemv, ger := leastForMatrices, leastForGemv, leastForGer
	t.Cleanup(func() { leastForMatrices, leastForGemv, leastForGer = matrices, gemv, ger })
	leastForMatrices, leastForGemv, leastForGer = 0, 0, 0
}
