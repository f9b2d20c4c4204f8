package vector

import (
	"math/bits"
	"math/rand/v2"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/jobs"
	"github.com/godpp/godpp/internal/multisplit"
	"github.com/godpp/godpp/internal/raw"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// The random functions are counter-based: element i depends only on the seed
// and on i, so it is the same under every policy. They are not for secrets.

const golden = 0x9E3779B97F4A7C15

// mix is the output function of SplitMix64 (Steele, Lea and Flood, 2014).
func mix[U ~uint64](x U) U {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// randomAt returns the random word number i of a key, which is a mixed seed.
func randomAt[U ~uint64](key U, i int) U { return mix(key + U(i+1)*golden) }

// A drawing is the random words of one element, for the few that need more than one.
type drawing struct{ next uint64 }

func (d *drawing) Uint64() uint64 {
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
	if lo >= hi || lo-lo != 0 || hi-hi != 0 {
		return check.Invalid(fn, "lo is %v and hi is %v, but they must be finite, with lo < hi", lo, hi)
	}
	key := mix(seed)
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
func FillNormal[T op.Float](p policy.Policy, dst []T, mean, deviation T, seed uint64) error {
	const fn = "vector.FillNormal"
	if deviation < 0 || mean-mean != 0 || deviation-deviation != 0 {
		return check.Invalid(fn, "mean is %v and deviation is %v, but they must be finite, with deviation >= 0", mean, deviation)
	}
	key := mix(seed)
	return p.Run(jobs.Builtin[T](fn, len(dst)), func(t policy.Tile) {
		var source drawing
		normal := rand.New(&source)
		for i := t.Lo; i < t.Hi; i++ {
			source.next = randomAt(key, i)
			dst[i] = mean + T(deviation*T(normal.NormFloat64()))
		}
	})
}

// Shuffle copies src to dst in a uniformly random order that depends only on
// seed and the length. dst may be src, which takes scratch memory for a copy.
//
// Elements go to random buckets, and each bucket is shuffled in cache (Rao, 1961; Sandelius, 1962).
func Shuffle[T any](p policy.Policy, dst, src []T, seed uint64) error {
	const fn, maxBuckets = "vector.Shuffle", 1024
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	key, buckets := mix(seed), min(len(src)/(2*tiling.Size())+1, maxBuckets)
	plan, err := multisplit.Count(p, fn, len(src), buckets, func(ids []uint16, lo int) []uint16 {
		for i := range ids { // any odds give a uniform shuffle
			ids[i] = uint16(randomAt(key, lo+i) >> 32 * uint64(buckets) >> 32)
		}
		return ids
	})
	defer plan.Release()
	if err != nil {
		return err
	}
	split := dst
	if raw.SameStart(dst, src) {
		spare := policy.Borrow[T](p, len(src))
		defer spare.Return()
		split = spare.Data
	}
	if err := multisplit.MoveSlice(p, plan, split, src); err != nil {
		return err
	}
	return p.Run(policy.Job{Name: fn, N: buckets, TileSize: 1}, func(t policy.Tile) {
		lo, hi := plan.Offsets[t.Lo], plan.Offsets[t.Hi]
		out := dst[lo:hi]
		for i, x := range split[lo:hi] { // Fisher and Yates, inside out
			j := below(uint64(i+1), randomAt(key, len(src)+lo+i))
			out[i] = out[j]
			out[j] = x
		}
	})
}
