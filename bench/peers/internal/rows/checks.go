package rows

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
)

// spoil overwrites an output, so that no contestant passes on another's answer.
func spoil[T any](s []T) {
	pattern, all := bytes.Repeat([]byte{0xa5}, 1<<12), raw.Slice[byte](s)
	spread(len(all), func(lo, hi int) {
		for lo < hi {
			lo += copy(all[lo:hi], pattern)
		}
	})
}

// same checks that got starts with want.
func same[T comparable](got, want []T) error {
	if bytes.Equal(raw.Slice[byte](got[:len(want)]), raw.Slice[byte](want)) {
		return nil
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("element %d is %v, not %v", i, got[i], want[i])
		}
	}
	return nil
}

// sameCounted checks an output whose length the contestant left in count.
func sameCounted[T comparable](got []T, count []int64, want []T) error {
	if count[0] != int64(len(want)) {
		return fmt.Errorf("it has %d elements, not %d", count[0], len(want))
	}
	return same(got, want)
}

// expectSorted resets the inputs, and has every output checked against them. inOrder
// judges element i beside the one before it, and digest sums up all that element i holds.
func (b *bench) expectSorted(reset func(), inOrder func(i int) bool, digest func(i int) uint64) {
	total := b.Calls * b.n
	fingerprint := func() uint64 {
		var sum atomic.Uint64
		spread(total, func(lo, hi int) {
			var own uint64
			for i := lo; i < hi; i++ {
				own += mix(digest(i) + 1)
			}
			sum.Add(own)
		})
		return sum.Load()
	}
	reset()
	want := fingerprint()
	b.Reset = reset
	b.Check = func() error {
		var disorder atomic.Int64
		spread(total, func(lo, hi int) {
			for i := max(lo, 1); i < hi; i++ {
				if !inOrder(i) && i%b.n != 0 {
					disorder.Store(int64(i))
					return
				}
			}
		})
		if i := disorder.Load(); i > 0 {
			return fmt.Errorf("element %d is out of order", i)
		}
		if fingerprint() != want {
			return errors.New("its elements are not those of the input")
		}
		return nil
	}
}

// near checks that got and want differ nowhere by more than tolerance times want's largest element.
func near(what string, got, want []float64, tolerance float64) error {
	var worst, scale float64
	for i := range want {
		worst, scale = max(worst, math.Abs(got[i]-want[i])), max(scale, math.Abs(want[i]))
	}
	if worst <= tolerance*scale { // false for NaN
		return nil
	}
	return fmt.Errorf("%s is off by %.2g, and %.2g is allowed", what, worst/scale, tolerance)
}

// must is for setting up, where an error is a mistake in this package.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
