package cuda

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

func alloc[T any](t *testing.T, g *fakeGPU, n int) []T {
	xs, err := vector.Alloc[T](policy.On(g), n)
	require.NoError(t, err)
	require.Equal(t, n, cap(xs))
	return xs
}

func TestResidentSlicesAreNotCopied(t *testing.T) {
	g := newFakeGPU(t)
	p, xs, ys := policy.On(g), alloc[int32](t, g, 100), g.vector(t, 100).Slice()
	g.api.CopyToDevice = func(driver.Ptr, []byte, uint64, driver.Handle) driver.Result { t.Error("uploaded"); return 0 }
	g.api.CopyToHost = func([]byte, driver.Ptr, uint64, driver.Handle) driver.Result { t.Error("downloaded"); return 0 }
	runtime.GC()
	require.NoError(t, sort.Pairs(p, xs[1:], ys[1:]))
	require.NoError(t, sort.Indices(p, ys, xs))
	require.NoError(t, scan.Inclusive(p, xs, xs, op.Sum[int32]()))
	require.NoError(t, vector.Copy(p, xs, ys))
	require.NoError(t, vector.Free(p, xs[:0]))
	require.NoError(t, vector.Free(p, ys))
	require.Zero(t, g.inUse(t))
}

func TestNarrowCountsStayOnTheCard(t *testing.T) {
	g, moved := newFakeGPU(t), uint64(0)
	p, counts, src := policy.On(g), alloc[int32](t, g, 1000), alloc[int32](t, g, 100)
	g.api.CopyToDevice = func(driver.Ptr, []byte, uint64, driver.Handle) driver.Result { t.Error("uploaded"); return 0 }
	g.api.CopyToHost = func(dst []byte, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		moved, raw.Slice[int64](dst)[0] = moved+bytes, -1 // no element is out of range
		return 0
	}
	require.NoError(t, reduce.Bincount(p, counts, src))
	require.EqualValues(t, 8, moved)
}

func TestResidentMemoryIsRefusedWhereItCannotBeReached(t *testing.T) {
	g, other := newFakeGPU(t), newFakeGPU(t)
	p, xs, v := policy.On(g), alloc[int32](t, g, 100), g.vector(t, 8)
	sum := func(p policy.Policy, xs []int32) error { _, err := reduce.Sum(p, xs); return err }
	for _, cpu := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
		testkit.Invalid(t, sum(cpu, xs[50:]), "reduce.Sum", "src is memory on a GPU", "vector.Copy")
		testkit.Invalid(t, vector.Free(cpu, xs), "memory on a GPU")
	}
	testkit.Invalid(t, sum(policy.On(other), xs), "src belongs to another GPU")
	testkit.Invalid(t, vector.Free(policy.On(other), xs), "another GPU")
	testkit.Invalid(t, vector.Free(p, xs[1:]), "does not start")
	floats := alloc[float64](t, g, 4)
	_, err := dense.Solve(policy.Par, dense.Identity[float64](4), floats)
	testkit.Invalid(t, err, "b is memory on a GPU")
	_, err = dense.LU(policy.Par, dense.New(2, 2, floats))
	testkit.Invalid(t, err, "a is memory on a GPU")
	testkit.Invalid(t, v.Upload(g.Stream(), xs[:8]), "on the GPU already")
	require.NoError(t, vector.Free(p, make([]int32, 1)))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, vector.Free(p.WithContext(cancelled), xs))
	testkit.Invalid(t, sum(p, xs[99:]), "src", "freed")
	testkit.Invalid(t, vector.Free(p, xs), "freed")
	testkit.Invalid(t, sum(policy.Seq, xs), "memory on a GPU")

	view := v.View(2, 4).Slice()
	require.NoError(t, sum(p, view))
	require.NoError(t, g.Close())
	require.Nil(t, v.Slice())
	testkit.Invalid(t, sum(policy.On(other), view), "freed")
}

func TestAllocRefuses(t *testing.T) {
	g := newFakeGPU(t)
	_, err := vector.Alloc[string](policy.On(g), 1)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = vector.Alloc[int](policy.On(g), -1)
	testkit.Invalid(t, err, "negative")
	g.api.MemAlloc = func(*driver.Ptr, uint64) driver.Result { return driver.ErrorOutOfMemory }
	_, err = vector.Alloc[int](policy.On(g), 1)
	require.ErrorIs(t, err, ErrOutOfMemory)

	xs, err := vector.Alloc[string](policy.Par, 2)
	require.NoError(t, err)
	require.Equal(t, []string{"", ""}, xs)
	require.NoError(t, vector.Free(policy.Par, xs))
}

func TestResidentResultMustFitItsCapacity(t *testing.T) {
	g := newFakeGPU(t)
	p, src, keep, dst := policy.On(g.Stream()), alloc[int32](t, g, 100), alloc[bool](t, g, 100), alloc[int32](t, g, 10)
	kept, written := &raw.Slice[uint64](g.Stream().queue.result.bytes)[0], uint64(0)
	g.api.CopyOnDevice = func(to, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		require.EqualValues(t, raw.Address(dst), to)
		written += bytes
		return 0
	}
	*kept = 11
	_, err := compact.Flagged(p, dst[:0], src, keep)
	testkit.Invalid(t, err, "11 elements", "dst", "capacity of 10")
	require.Zero(t, written)

	*kept = 10
	out, err := compact.Flagged(p, dst[:0], src, keep)
	require.NoError(t, err)
	require.Equal(t, []any{raw.Address(dst), 10, uint64(40)}, []any{raw.Address(out), len(out), written})
}
