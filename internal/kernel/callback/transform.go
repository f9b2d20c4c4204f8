package callback

import (
	"github.com/godpp/godpp/internal/exec/scratch"
)

type vectorMap[T, U any] interface{ MapAVX2(dst []U, src []T) int }

// Map sets dst[i] to f(src[i]). dst may be src.
func Map[T, U any](f Func[func(T) U], dst []U, src []T) {
	if vectors, has := avx2[vectorMap[T, U]](f); has {
		done := vectors.MapAVX2(dst[:len(src)], src)
		dst, src = dst[done:], src[done:]
	}
	if loops, has := Loops[interface{ Map(dst []U, src []T) }](f); has {
		loops.Map(dst, src)
		return
	}
	plain, dst := f.Plain, dst[:len(src)]
	for i, x := range src {
		dst[i] = plain(x)
	}
}

// MapAt is Map for the given indices alone.
func MapAt[T, U any](f Func[func(T) U], dst []U, src []T, places []int32) {
	if !f.IsCompiled() {
		plain := f.Plain
		for _, i := range places {
			dst[i] = plain(src[i])
		}
		return
	}
	in, out := scratch.Borrow[T](nil, len(places)), scratch.Borrow[U](nil, len(places))
	defer in.Return()
	defer out.Return()
	for k, i := range places {
		in.Data[k] = src[i]
	}
	Map(f, out.Data, in.Data)
	for k, i := range places {
		dst[i] = out.Data[k]
	}
}

// Map2 sets dst[i] to f(a[i], b[i]). dst may be a or b.
func Map2[A, B, U any](f Func[func(A, B) U], dst []U, a []A, b []B) {
	dst, b = dst[:len(a)], b[:len(a)]
	if vectors, has := avx2[interface {
		Map2AVX2(dst []U, a []A, b []B) int
	}](f); has {
		done := vectors.Map2AVX2(dst, a, b)
		dst, a, b = dst[done:], a[done:], b[done:]
	}
	if loops, has := Loops[interface{ Map2(dst []U, a []A, b []B) }](f); has {
		loops.Map2(dst, a, b)
		return
	}
	plain, dst, b := f.Plain, dst[:len(a)], b[:len(a)]
	for i, x := range a {
		dst[i] = plain(x, b[i])
	}
}

// Differences sets dst[i] to f(src[i], src[i-1]), with previous before src[0]. dst may be src.
func Differences[T any](f Func[func(T, T) T], dst, src []T, previous T) {
	if !f.IsCompiled() || len(src) == 0 {
		plain, dst := f.Plain, dst[:len(src)]
		for i, x := range src {
			dst[i], previous = plain(x, previous), x
		}
		return
	}
	shifted := scratch.Borrow[T](nil, len(src))
	defer shifted.Return()
	shifted.Data[0] = previous
	copy(shifted.Data[1:], src)
	Map2(f, dst, src, shifted.Data)
}

// Tabulate sets dst[i] to f(lo+i).
func Tabulate[T any](f Func[func(int) T], dst []T, lo int) {
	if vectors, has := avx2[interface{ TabulateAVX2(dst []T, lo int) int }](f); has {
		done := vectors.TabulateAVX2(dst, lo)
		dst, lo = dst[done:], lo+done
	}
	if loops, has := Loops[interface{ Tabulate(dst []T, lo int) }](f); has {
		loops.Tabulate(dst, lo)
		return
	}
	plain := f.Plain
	for i := range dst {
		dst[i] = plain(lo + i)
	}
}

// Tabulator returns Tabulate for f, or nil if f is nil.
func Tabulator[T any](f func(i int) T) func(dst []T, lo int) {
	if f == nil {
		return nil
	}
	found := Of(f)
	return func(dst []T, lo int) { Tabulate(found, dst, lo) }
}

// Mapper returns the function that sets dst[i] to f(src[lo+i]).
func Mapper[T, U any](src []T, f func(T) U) func(dst []U, lo int) {
	found := Of(f)
	return func(dst []U, lo int) { Map(found, dst, src[lo:][:len(dst)]) }
}
