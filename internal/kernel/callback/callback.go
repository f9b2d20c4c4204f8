// Package callback applies a user's function to a tile: by generated vector code, by a
// generated loop with the function inlined, or else by a call for each element.
//
// The interfaces here are the methods that cmd/godppgen writes. Users keep that code, so
// a method's name, signature and meaning never change. Any of them may be missing.
package callback

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/base/registry"
)

// A Func is a user's function of the type F, with its compiled forms if it has any.
type Func[F any] struct {
	Plain F
	loops registry.Loops
}

// Of looks up f, which may be nil.
func Of[F any](f F) Func[F] {
	_, loops, _ := registry.Find(f) // the plain function is always right
	return Func[F]{f, loops}
}

// IsCompiled reports whether f has generated loops.
func (f Func[F]) IsCompiled() bool { return f.loops != nil }

// Loops returns f's generated loops if they have the methods of the interface L.
func Loops[L, F any](f Func[F]) (loops L, has bool) {
	if f.loops != nil {
		loops, has = f.loops.(L)
	}
	return loops, has
}

// avx2 is Loops for vector code. Each such method does a prefix of the work, and returns its length.
func avx2[L, F any](f Func[F]) (loops L, has bool) {
	if f.loops != nil && isa.Active() != isa.Portable {
		loops, has = f.loops.(L)
	}
	return loops, has
}

// Each calls f on lo to hi-1.
func Each(f Func[func(int)], lo, hi int) {
	if vectors, has := avx2[interface{ EachAVX2(lo, hi int) int }](f); has {
		lo += vectors.EachAVX2(lo, hi)
	}
	if loops, has := Loops[interface{ Each(lo, hi int) }](f); has {
		loops.Each(lo, hi)
		return
	}
	for plain := f.Plain; lo < hi; lo++ {
		plain(lo)
	}
}

// Try is Each up to the first error, or until the index reaches limit. It returns the index that failed.
func Try(f Func[func(int) error], lo, hi int, limit *atomic.Int64) (int, error) {
	if loops, has := Loops[interface {
		Try(lo, hi int, limit *atomic.Int64) (int, error)
	}](f); has {
		return loops.Try(lo, hi, limit)
	}
	for plain := f.Plain; lo < hi && int64(lo) < limit.Load(); lo++ {
		if err := plain(lo); err != nil {
			return lo, err
		}
	}
	return hi, nil
}

// Write calls f(lo+i, out) for each count, with out the next counts[i] elements of dst.
func Write[T any](f Func[func(int, []T)], dst []T, counts []int, lo int) {
	if loops, has := Loops[interface {
		Write(dst []T, counts []int, lo int)
	}](f); has {
		loops.Write(dst, counts, lo)
		return
	}
	plain := f.Plain
	for i, count := range counts {
		plain(lo+i, dst[:count:count])
		dst = dst[count:]
	}
}

// Get sets dst[i] to the field of rows[i] that f points to.
func Get[Row, T any](f Func[func(*Row) *T], dst []T, rows []Row) {
	if loops, has := Loops[interface{ Get(dst []T, rows []Row) }](f); has {
		loops.Get(dst, rows)
		return
	}
	plain, dst := f.Plain, dst[:len(rows)]
	for i := range rows {
		dst[i] = *plain(&rows[i])
	}
}

// Set is the reverse of Get.
func Set[Row, T any](f Func[func(*Row) *T], rows []Row, src []T) {
	if loops, has := Loops[interface{ Set(rows []Row, src []T) }](f); has {
		loops.Set(rows, src)
		return
	}
	plain := f.Plain
	for i, x := range src[:len(rows)] {
		*plain(&rows[i]) = x
	}
}
