package csr

import "math/rand/v2"

// FillRandom fills v with numbers in [-1, 1) that depend only on the seed.
func FillRandom[T Float](v []T, seed uint64) {
	var source rand.PCG
	source.Seed(seed, 1)
	for i := range v {
		v[i] = T(float64(int64(source.Uint64())) * 0x1p-63)
	}
}
