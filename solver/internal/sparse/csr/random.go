package csr

import "github.com/godpp/godpp/solver/internal/scalar"

// FillRandom fills v with real numbers in [-1, 1) that depend only on the seed. It hashes
// each index, which unlike a generator's chain of states costs little beside a sparse solve.
func FillRandom[T Number](v []T, seed uint64) {
	const golden = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	counter := seed << 40
	for i := range v {
		counter += golden
		v[i] = scalar.FromFloat[T](float64(int64((counter^counter>>32)*golden)) * 0x1p-63)
	}
}
