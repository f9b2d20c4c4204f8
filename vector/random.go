package vector

import (
	"math/bits"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

const golden = 0x9E3779B97F4A7C15

// mix is the output function of SplitMix64 (Steele, Lea and Flood, 2014).
func mix[U ~uint64](x U) U {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// randomAt returns the random word number i of a key, which is a mixed seed.
func randomAt[U ~uint64](key U, i int) U { return mix(key + U(i+1)*golden) }

// A wordSource is the random words of one element, for the few that need more than one.
type wordSource struct{ next uint64 }

func (d *wordSource) Uint64() uint64 {
	word := d.next
	d.next = mix(word + golden)
	return word
}

// below returns a uniform number in [0, n) from a random word, by Lemire's method.
func below[U ~uint64](n, word U) uint64 {
	for {
		high, low := bits.Mul64(uint64(word), uint64(n))
		if U(low) >= n || U(low) >= -n%n {
			return high
		}
		word = mix(word + golden)
	}
}

// FillUniform fills dst with numbers drawn uniformly from [lo, hi), which is
// finite and not empty. Element i depends only on seed and i.
func FillUniform[T op.Real](p policy.Policy, dst []T, lo, hi T, seed uint64) error {
	const fn = "vector.FillUniform"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst)); err != nil {
		return err
	}
	if lo >= hi || lo-lo != 0 || hi-hi != 0 {
		return check.Invalid(fn, "lo is %v and hi is %v, but they must be finite, with lo < hi", lo, hi)
	}
	key := mix(seed)
	if p.IsGPU() {
		return backend.To(p, fn).FillUniform(backend.Named("dst", dst), backend.Bits(lo), backend.Bits(hi), key)
	}
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) {
		out, lo, hi := dst[t.Lo:t.Hi], lo, hi
		if isInteger := T(1)/2 == 0; isInteger {
			for i := range out {
				out[i] = lo + T(below(uint64(hi)-uint64(lo), randomAt(key, t.Lo+i)))
			}
			return
		}
		for i := range out {
			for word := randomAt(key, t.Lo+i); ; word = mix(word + golden) { // until rounding stays in range
				share := float64(int64(word>>11)) * 0x1p-53
				if out[i] = T(float64(float64(lo)*(1-share)) + float64(float64(hi)*share)); lo <= out[i] && out[i] < hi {
					break
				}
			}
		}
	})
}

// FillNormal fills dst with normally distributed numbers. mean is finite, and
// so is deviation, which is not negative. Element i depends only on seed and i.
// On a GPU, one that is more than 3.44 deviations out may differ in its last bits.
func FillNormal[T op.Float](p policy.Policy, dst []T, mean, deviation T, seed uint64) error {
	const fn = "vector.FillNormal"
	if err := jobs.Reach(p, fn, jobs.Slice("dst", dst)); err != nil {
		return err
	}
	if deviation < 0 || mean-mean != 0 || deviation-deviation != 0 {
		return check.Invalid(fn, "mean is %v and deviation is %v, but they must be finite, with deviation >= 0", mean, deviation)
	}
	key := mix(seed)
	if p.IsGPU() {
		return backend.To(p, fn).FillNormal(backend.Named("dst", dst), float64(mean), float64(deviation), key)
	}
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) {
		var source wordSource
		normal := rand.New(&source)
		for i := t.Lo; i < t.Hi; i++ {
			source.next = randomAt(key, i)
			dst[i] = mean + T(deviation*T(normal.NormFloat64()))
		}
	})
}
