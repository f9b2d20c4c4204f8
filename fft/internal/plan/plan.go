// Package plan computes Fourier transforms on the CPU. Complex numbers are pairs of floats here.
//
// The choice of algorithm and of vector width depends on the shape and the instruction set alone,
// so the bits are the same under every policy.
package plan

import (
	"math"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/butterfly"
	"github.com/godpp/godpp/policy"
)

// Float is the type of a complex number's parts.
type Float = butterfly.Float

// A direction makes an inverse of a forward transform: the conjugate of the conjugate's transform, scaled.
type direction[F Float] struct {
	sign, scale F
	inBatch     bool // whether the next sequence follows this one in memory, and is worth prefetching
}

func forward[F Float]() direction[F] { return direction[F]{sign: 1, scale: 1} }

// A plan transforms sequences of one length.
type plan[F Float] interface {
	table
	// space returns how many floats of scratch memory transform takes.
	space() int
	transform(c caller, dst, src, space []F, d direction[F]) error
}

// planFor returns the plan for n numbers. That for complex numbers also works in place.
func planFor[F Float](c caller, n int, isReal bool) (pl plan[F], err error) {
	k := keyOf[F](complexKind, n)
	if isReal {
		k.kind = realKind
	}
	if pl, found := lookUp(k).(plan[F]); found {
		return pl, nil
	}
	if isReal {
		pl, err = newRealPlan[F](c, n)
	} else {
		pl, err = newComplexPlan[F](c, n)
	}
	if err == nil {
		keep(k, pl)
	}
	return pl, err
}

func newComplexPlan[F Float](c caller, n int) (plan[F], error) {
	if isSmooth(n) {
		return newFourStep[F](c, n)
	}
	return newChirp[F](c, n)
}

// A Request describes a transform whose arguments have been checked.
type Request struct {
	Name          string
	Count         int // of arrays
	Real, Inverse bool
}

// Transform transforms arrays of the given shape, which lie end to end, along every axis.
func Transform[F Float](p policy.Policy, r Request, dst, src []F, shape []int) error {
	c := caller{p, r.Name}
	if err := c.begin(); err != nil || r.Count == 0 {
		return err
	}
	last, size := shape[len(shape)-1], 1
	for _, n := range shape {
		size *= n
	}
	d, width := forward[F](), last
	if r.Inverse {
		d = direction[F]{sign: -1, scale: F(1 / float64(size))}
	}
	if r.Real {
		width = last/2 + 1
	}
	rowPlan, err := planFor[F](c, last, r.Real)
	if err != nil {
		return err
	}
	rowCount, otherAxes := r.Count*size/last, direction[F]{sign: d.sign, scale: 1}
	if !r.Real || !r.Inverse {
		if err := transformRows(c, rowPlan, dst, src, rowCount, d); err != nil || size == last {
			return err
		}
		return transformAxes(c, dst, dst, shape[:len(shape)-1], width, otherAxes)
	}
	if size > last { // the rows turn real last, and src is the caller's
		spectrum := policy.Borrow[F](p, len(src))
		defer spectrum.Return()
		if err := transformAxes(c, spectrum.Data, src, shape[:len(shape)-1], width, otherAxes); err != nil {
			return err
		}
		src = spectrum.Data
	}
	return transformRows(c, rowPlan, dst, src, rowCount, d)
}

type rows[F Float] struct {
	plan           plan[F]
	dst, src       []F
	dstLen, srcLen int
	direction      direction[F]
}

func transformRows[F Float](c caller, pl plan[F], dst, src []F, count int, d direction[F]) error {
	r := rows[F]{pl, dst, src, len(dst) / count, len(src) / count, d}
	if count == 1 {
		return r.do(c, 0, 1)
	}
	r.direction.inBatch = len(dst)*raw.SizeOf[F]() > cachedBytes
	return spread(c, count, r.dstLen/2, r)
}

func (r rows[F]) do(c caller, lo, hi int) error {
	space := policy.Borrow[F](c.Policy, r.plan.space())
	defer space.Return()
	for i := lo; i < hi; i++ {
		if err := r.plan.transform(c, r.dst[i*r.dstLen:][:r.dstLen], r.src[i*r.srcLen:][:r.srcLen], space.Data, r.direction); err != nil {
			return err
		}
	}
	return nil
}

// kernelsOf returns the kernels that can run, from the widest down to one lane.
func kernelsOf[F Float]() []*butterfly.Kernels[F] {
	if raw.SizeOf[F]() == 4 {
		return *raw.Pointer[[]*butterfly.Kernels[F]](&butterfly.Active().Single)
	}
	return *raw.Pointer[[]*butterfly.Kernels[F]](&butterfly.Active().Double)
}

// root returns exp(-2πi·k/n), to within a rounding: the angle is first reduced exactly, to an eighth of a turn.
func root[F Float](k, n int) (re, im F) {
	quarters := 4 * int64(k%n)
	nearest := (quarters + int64(n/2)) / int64(n)
	sin, cos := math.Sincos(math.Pi / 2 * float64(quarters-nearest*int64(n)) / float64(n))
	for range nearest {
		sin, cos = cos, -sin
	}
	return F(cos), F(-sin)
}

// FastLength returns the least even number from n up that has no prime factor above 5, or n if no int is.
func FastLength(n int) int {
	best := 0
	for fives := 2; fives > 0; fives = timesWithin(fives, 5) {
		for threes := fives; threes > 0; threes = timesWithin(threes, 3) {
			length := threes
			for length > 0 && length < n {
				length = timesWithin(length, 2)
			}
			if length > 0 && (best == 0 || length < best) {
				best = length
			}
			if threes >= n {
				break
			}
		}
		if fives >= n {
			break
		}
	}
	return max(best, n)
}

// timesWithin returns a·b, or 0 if that overflows.
func timesWithin(a, b int) int {
	if a > math.MaxInt/b {
		return 0
	}
	return a * b
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }
