package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/policy"
)

// Alloc returns n zeros where p runs. Under a GPU they are resident: they stay on the
// card, and calls under that GPU use them in place. Otherwise they are an ordinary slice.
//
// A resident slice can be resliced, but the host cannot read or write its elements:
// xs[0] faults, and other policies refuse it. [Copy] moves data in and out. T has no
// pointers. Only [Free] or closing the GPU frees it, never the garbage collector.
func Alloc[T any](p policy.Policy, n int) ([]T, error) {
	const fn = "vector.Alloc"
	if err := check.Allocatable[T](fn, "n", n); err != nil {
		return nil, err
	}
	if !p.IsGPU() {
		if err := p.Run(policy.Job{Name: fn}, func(policy.Tile) {}); err != nil { // a closed or cancelled policy
			return nil, err
		}
		return kernel.Grow([]T{}, n), nil
	}
	address, err := backend.To(p, fn).Alloc(backend.ElemOf[T](), n)
	if err != nil {
		return nil, err
	}
	return raw.SliceAt[T](address, n), nil
}

// Free frees what [Alloc] returned, even if p's context is cancelled. xs may have been
// shortened, but starts where that did. An ordinary slice is left to the garbage collector.
//
// Any later use of a resident slice is an error, a second Free included, until a new
// allocation takes its address.
func Free[T any](p policy.Policy, xs []T) error {
	const fn = "vector.Free"
	if p.IsGPU() {
		return backend.To(p, fn).Free(backend.Named("xs", xs))
	}
	return jobs.Reach(p, fn, jobs.Slice("xs", xs))
}
