package rows

import (
	"math"
	"math/bits"
	"runtime"
	"sync"
)

// spread calls f on pieces of [0, n), on every core if n is large. Setting up
// and checking do not use the library, which is on trial.
func spread(n int, f func(lo, hi int)) {
	if n < 1<<22 {
		f(0, n)
		return
	}
	var wg sync.WaitGroup
	for lo, step := 0, n/runtime.GOMAXPROCS(0)+1; lo < n; lo += step {
		wg.Go(func() { f(lo, min(lo+step, n)) })
	}
	wg.Wait()
}

func fill[T any](s []T, f func(i int) T) []T {
	spread(len(s), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			s[i] = f(i)
		}
	})
	return s
}

func restore[T any](dst, src []T) {
	spread(len(src), func(lo, hi int) { copy(dst[lo:hi], src[lo:hi]) })
}

// mix is the finalizer of SplitMix64: it maps distinct words to distinct ones that look random.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// random returns word i of a stream of random words.
func random(stream, i int) uint64 {
	return mix((uint64(stream)<<40 + uint64(i) + 1) * 0x9e3779b97f4a7c15)
}

// uniform is random in [-1, 1).
func uniform(stream, i int) float64 { return float64(int64(random(stream, i))) / (1 << 63) }

// small returns whole numbers from -8 to 8, whose sums are exact in any order, even as float32.
func small[T int32 | float32](i int) T { return T(int32(random(0, i)%17) - 8) }

// startsRun picks element 0, and others on average the given distance apart.
func startsRun(i, length int) bool {
	high, _ := bits.Mul64(random(1, i), uint64(length))
	return i == 0 || high == 0
}

// runKeys fills keys with the number of each element's run.
func runKeys(keys []int32, length int) []int32 {
	fill(keys, func(i int) int32 {
		if startsRun(i, length) {
			return 1
		}
		return 0
	})
	for i := 1; i < len(keys); i++ {
		keys[i] += keys[i-1]
	}
	return keys
}

// A distribution gives key i of inputs of n keys, laid end to end.
type distribution[K any] func(i, n int) K

type word interface{ uint32 | uint64 }

func randomKeys[K word](i, _ int) K { return K(random(0, i)) }

// skewedKeys have every length in bits equally often, much as by Zipf's law.
func skewedKeys[K word](i, _ int) K {
	return K(random(0, i)) >> (random(1, i) % uint64(bits.Len64(uint64(^K(0)))))
}

func sortedKeys[K word](i, n int) K {
	step := ^K(0) / K(n)
	return K(i%n)*step + K(random(0, i))%step
}

func reversedKeys[K word](i, n int) K { return ^sortedKeys[K](i, n) }

// nearlySortedKeys have a random key in one place of a hundred.
func nearlySortedKeys[K word](i, n int) K {
	if startsRun(i, 100) {
		return randomKeys[K](i, n)
	}
	return sortedKeys[K](i, n)
}

// lowEntropyKeys have one bit in sixteen set.
func lowEntropyKeys[K word](i, _ int) K {
	return K(random(0, i) & random(1, i) & random(2, i) & random(3, i))
}

func sixteenKeys[K word](i, _ int) K { return K(random(1, int(random(0, i)%16))) }

// bellKeys are nearly normal, as the sum of four uniform numbers.
func bellKeys(i, _ int) float64 {
	return (uniform(0, i) + uniform(1, i) + uniform(2, i) + uniform(3, i)) * math.Sqrt(0.75)
}
