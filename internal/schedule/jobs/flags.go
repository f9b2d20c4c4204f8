package jobs

import (
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// A Flagger returns the flags of len(buffer) elements from lo on. It may build them in buffer.
type Flagger func(buffer []bool, lo int) []bool

// Stored returns the Flagger that reads flags.
func Stored(flags []bool) Flagger {
	return func(buffer []bool, lo int) []bool { return flags[lo:][:len(buffer)] }
}

// CountFlags returns the number of true flags.
func CountFlags(p policy.Policy, job policy.Job, flags Flagger) (int, error) {
	return Count(p, job, func(lo, hi int) int {
		buffer := policy.Borrow[bool](p, hi-lo)
		defer buffer.Return()
		return kernel.CountTrue(flags(buffer.Data, lo))
	})
}

// WithPlaces calls f with the places of a tile's true flags, counted from the tile's start.
func WithPlaces(p policy.Policy, t policy.Tile, flags Flagger, f func(places []int32)) {
	buffer, places := policy.Borrow[bool](p, t.Hi-t.Lo), policy.Borrow[int32](p, t.Hi-t.Lo)
	defer buffer.Return()
	defer places.Return()
	f(places.Data[:kernel.Positions(places.Data, flags(buffer.Data, t.Lo))])
}

// Indices returns the indices of the true flags, as by append(dst[:0], ...),
// with capacity for extra more. If dst might be too small, it counts first.
func Indices[I op.Integer](p policy.Policy, job policy.Job, dst []I, extra int, flags Flagger) (out []I, err error) {
	length := job.N
	if cap(dst) < length+extra {
		if length, err = CountFlags(p, job, flags); err != nil {
			return nil, err
		}
	}
	out = kernel.Grow(dst, length+extra)
	length, err = Append(p, job, func(t policy.Tile, link policy.Link[int]) {
		WithPlaces(p, t, flags, func(places []int32) {
			indices := out[link.LookBack(len(places)):][:len(places)]
			for i, place := range places {
				indices[i] = I(t.Lo + int(place))
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return out[:length], nil
}
