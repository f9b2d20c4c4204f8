package rows

import (
	"errors"
	"fmt"

	"github.com/viterin/vek/vek32"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

var (
	plus = op.Sum[int32]()

	thrust       = []*native.Peer{native.ThrustOMP, native.ThrustTBB}
	thrustAndStd = []*native.Peer{native.ThrustOMP, native.ThrustTBB, native.ParUnseq, native.Unseq}
)

const (
	plainGo  = "Go loop"
	copyName = "copy"
	copyIf   = "Highway CopyIf"
	vek      = "vek"
)

func typed[T any](task string) string { return fmt.Sprintf("%s/%T", task, *new(T)) }

// mapping sets up work from src to dst, of which loop gives the answer and is a peer.
func mapping[T int32 | float32](b *bench, dst []T, loop func(dst []T, k int)) {
	b.repeat()
	want := private[T](b, len(dst))
	loop(want, b.last())
	b.Reset = func() { spoil(dst) }
	b.Check = func() error { return same(dst, want) }
	b.goPeer(plainGo, func(k int) { loop(dst, k) })
}

func smallArrays[T int32 | float32](b *bench) (src, dst []T) {
	return fill(shared[T](b, b.n), small[T]), shared[T](b, b.n)
}

func copying(b *bench) {
	src, dst := smallArrays[int32](b)
	b.library(func(p policy.Policy, _ int) error { return vector.Copy(p, dst, src) })
	mapping(b, dst, func(dst []int32, _ int) { copy(dst, src) })
	b.natives("copy", thrustAndStd...)
}

func summing[T int32 | float32](b *bench) {
	src, dst := fill(shared[T](b, b.n), small[T]), shared[T](b, 1)
	b.library(func(p policy.Policy, _ int) (err error) {
		dst[0], err = reduce.Sum(p, src)
		return err
	})
	mapping(b, dst, func(dst []T, _ int) {
		var sum T
		for _, x := range src {
			sum += x
		}
		dst[0] = sum
	})
	if floats, ok := any(src).([]float32); ok {
		b.goPeer(vek, func(int) { dst[0] = T(vek32.Sum(floats)) })
	}
	b.natives(typed[T]("sum"), thrustAndStd...)
}

func scanning[T int32 | float32](b *bench) {
	src, dst := smallArrays[T](b)
	b.library(func(p policy.Policy, _ int) error { return scan.Inclusive(p, dst, src, op.Sum[T]()) })
	mapping(b, dst, func(dst []T, _ int) {
		var sum T
		for i, x := range src {
			sum += x
			dst[i] = sum
		}
	})
	if floats, ok := any(src).([]float32); ok {
		b.goPeer(vek, func(int) { vek32.CumSum_Into(raw.Slice[float32](dst), floats) })
	}
	b.natives(typed[T]("scan"), thrustAndStd...)
	b.enter(contest.Contestant{Name: copyName, Role: contest.Yardstick, Check: func() error { return same(dst, src) }},
		func(int) error { return vector.Copy(policy.Par, dst, src) }, nil)
}

func segmentedScanning(run int) func(*bench) {
	return func(b *bench) {
		src, dst := smallArrays[int32](b)
		heads := fill(shared[bool](b, b.vary()), func(i int) bool { return startsRun(i, run) })
		b.library(func(p policy.Policy, k int) error {
			return scan.SegmentedInclusive(p, dst, src, part(b, heads, k), plus)
		})
		mapping(b, dst, func(dst []int32, k int) {
			heads, sum := part(b, heads, k), int32(0)
			for i, x := range src {
				if heads[i] {
					sum = 0
				}
				sum += x
				dst[i] = sum
			}
		})
		b.natives("segmented-scan", thrust...)
	}
}

func scanningByKey(run int) func(*bench) {
	return func(b *bench) {
		src, dst := smallArrays[int32](b)
		keys := runKeys(shared[int32](b, b.vary()), run)
		b.library(func(p policy.Policy, k int) error { return scan.InclusiveByKey(p, dst, part(b, keys, k), src, plus) })
		mapping(b, dst, func(dst []int32, k int) {
			keys, key, sum := part(b, keys, k), int32(0), int32(0)
			for i, x := range src {
				if keys[i] != key {
					sum, key = 0, keys[i]
				}
				sum += x
				dst[i] = sum
			}
		})
		b.natives("scan-by-key", thrust...)
	}
}

// merging merges the two halves of its input.
func merging(b *bench) {
	half := b.n / 2
	src := fill(shared[int32](b, b.vary()), func(i int) int32 { return int32(sortedKeys[uint32](i, half) >> 1) })
	dst := shared[int32](b, b.n)
	b.library(func(p policy.Policy, k int) error {
		return sort.Merge(p, dst, part(b, src, k)[:half], part(b, src, k)[half:])
	})
	mapping(b, dst, func(dst []int32, k int) {
		x, y := part(b, src, k)[:half], part(b, src, k)[half:]
		for i := range dst {
			if len(x) == 0 || len(y) > 0 && y[0] < x[0] {
				dst[i], y = y[0], y[1:]
			} else {
				dst[i], x = x[0], x[1:]
			}
		}
	})
	b.natives("merge", thrustAndStd...)
}

// A filter keeps the negative half of random numbers.
type filter struct {
	src, dst []int32
	count    []int64
}

func newFilter(b *bench) filter {
	src := fill(shared[int32](b, b.vary()), func(i int) int32 { return int32(random(0, i)) })
	return filter{src, shared[int32](b, b.n), shared[int64](b, 1)}
}

func (f filter) enter(b *bench, library func(p policy.Policy, k int) ([]int32, error)) {
	b.repeat()
	loop := func(dst []int32, k int) []int32 {
		for _, x := range part(b, f.src, k) {
			if x < 0 {
				dst = append(dst, x)
			}
		}
		return dst
	}
	want := loop(private[int32](b, b.n)[:0], b.last())
	b.Reset = func() { spoil(f.dst[:len(want)]); spoil(f.count) }
	b.Check = func() error { return sameCounted(f.dst, f.count, want) }
	b.library(func(p policy.Policy, k int) error {
		kept, err := library(p, k)
		f.count[0] = int64(len(kept))
		return err
	})
	b.goPeer(plainGo, func(k int) { f.count[0] = int64(len(loop(f.dst[:0], k))) })
}

func keepingNegative(library func(p policy.Policy, dst, src []int32) ([]int32, error)) func(*bench) {
	return func(b *bench) {
		f := newFilter(b)
		f.enter(b, func(p policy.Policy, k int) ([]int32, error) { return library(p, f.dst, part(b, f.src, k)) })
		b.natives("keep-negative", thrustAndStd...)
		b.nativeAs(copyIf, "keep-negative", native.Highway)
	}
}

var (
	keepingWhere = keepingNegative(func(p policy.Policy, dst, src []int32) ([]int32, error) {
		return compact.Where(p, dst, src, op.Less[int32](0))
	})
	keepingIf = keepingNegative(func(p policy.Policy, dst, src []int32) ([]int32, error) {
		return compact.If(p, dst, src, func(x int32) bool { return x < 0 })
	})
)

func keepingFlagged(b *bench) {
	f := newFilter(b)
	flags := fill(shared[bool](b, len(f.src)), func(i int) bool { return f.src[i] < 0 })
	f.enter(b, func(p policy.Policy, k int) ([]int32, error) {
		return compact.Flagged(p, f.dst, part(b, f.src, k), part(b, flags, k))
	})
	b.goPeer(vek, func(k int) {
		kept := vek32.Select_Into(raw.Slice[float32](f.dst), raw.Slice[float32](part(b, f.src, k)), part(b, flags, k))
		f.count[0] = int64(len(kept))
	})
	b.natives("keep-flagged", thrust...)
}

func reducingByKey(run int) func(*bench) {
	return func(b *bench) {
		b.repeat()
		src, dst := smallArrays[int32](b)
		count, keys, dstKeys := shared[int64](b, 1), runKeys(shared[int32](b, b.vary()), run), shared[int32](b, b.n)
		loop := func(dstKeys, dst, keys []int32) (runs int) {
			for i := 0; i < len(keys); runs++ {
				key, sum := keys[i], int32(0)
				for ; i < len(keys) && keys[i] == key; i++ {
					sum += src[i]
				}
				dstKeys[runs], dst[runs] = key, sum
			}
			return runs
		}
		wantKeys, want := private[int32](b, b.n), private[int32](b, b.n)
		runs := loop(wantKeys, want, part(b, keys, b.last()))
		b.Reset = func() { spoil(dstKeys[:runs]); spoil(dst[:runs]); spoil(count) }
		b.Check = func() error { return errors.Join(sameCounted(dst, count, want[:runs]), same(dstKeys, wantKeys[:runs])) }
		b.library(func(p policy.Policy, k int) error {
			_, sums, err := reduce.ByKey(p, dstKeys, dst, part(b, keys, k), src, plus)
			count[0] = int64(len(sums))
			return err
		})
		b.goPeer(plainGo, func(k int) { count[0] = int64(loop(dstKeys, dst, part(b, keys, k))) })
		b.natives("reduce-by-key", thrust...)
	}
}
