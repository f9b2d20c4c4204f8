package cuda

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda/internal/driver"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/testkit"
)

// These tests check how the driver is called, against a fake one.

func TestCaptureMayResumeAnIterator(t *testing.T) {
	g := newFakeGPU(t)
	v := g.vector(t, 3)
	next, stop := iter.Pull(slices.Values([]int32{7}))
	defer stop()
	graph, err := g.Capture(func(s *Stream) error {
		x, _ := next() // fatal on a locked thread
		return Fill(s, v, x)
	})
	require.NoError(t, err)
	require.NoError(t, graph.Close())
}

func TestCaptureCleansUpHoweverItEnds(t *testing.T) {
	g, ended := newFakeGPU(t), 0
	g.api.EndCapture = func(driver.Handle, *driver.Handle) driver.Result { ended++; return 0 }
	v := g.vector(t, 1000)
	before := g.inUse(t)
	capture := func(end func(*Stream) error) error {
		return testkit.ErrorOf(g.Capture(func(s *Stream) error { require.NoError(t, SortKeys(s, v)); return end(s) }))
	}
	require.ErrorIs(t, capture(func(*Stream) error { return assert.AnError }), assert.AnError)
	testkit.Invalid(t, capture(func(s *Stream) error { _ = s.Synchronize(); return nil }), "cannot be captured")
	require.Panics(t, func() { _ = capture(func(*Stream) error { panic("in f") }) })
	var exiting sync.WaitGroup
	exiting.Go(func() { _ = capture(func(*Stream) error { runtime.Goexit(); return nil }) })
	exiting.Wait()
	require.Equal(t, 4, ended)
	require.Equal(t, before, g.inUse(t))
}

func TestCapturedCallsShareScratch(t *testing.T) {
	g := newFakeGPU(t)
	v := g.vector(t, 1<<20)
	cost := func(sorts int) []int64 {
		graph, err := g.Capture(func(s *Stream) (err error) {
			for range sorts {
				err = errors.Join(err, SortKeys(s, v))
			}
			return err
		})
		require.NoError(t, err)
		defer func() { require.NoError(t, graph.Close()) }()
		return []int64{g.inUse(t), int64(len(graph.held))}
	}
	require.Equal(t, cost(1), cost(20))
}

func TestLaunchesOfAGraphAreSerialized(t *testing.T) {
	g := newFakeGPU(t)
	var inside, launches atomic.Int32
	g.api.GraphLaunch = func(_, _ driver.Handle) driver.Result {
		assert.Equal(t, int32(1), inside.Add(1))
		runtime.Gosched()
		launches.Add(1)
		inside.Add(-1)
		return 0
	}
	graph, err := g.Capture(func(*Stream) error { return nil })
	require.NoError(t, err)
	var all sync.WaitGroup
	for range 4 {
		s, err := g.NewStream()
		require.NoError(t, err)
		all.Go(func() {
			for range 10 {
				assert.NoError(t, graph.Launch(s))
			}
		})
	}
	all.Wait()
	require.Equal(t, int32(40), launches.Load())
}

func TestSharedLimitIsSetOnceAndAllowsForStaticMemory(t *testing.T) {
	g := newFakeGPU(t)
	fakeCompiler(t, new(byte))
	var limits []int32
	g.api.FuncGetAttribute = func(static *int32, _ int32, _ driver.Handle) driver.Result { *static = 40 << 10; return 0 }
	g.api.FuncSetAttribute = func(_ driver.Handle, _, limit int32) driver.Result { limits = append(limits, limit); return 0 }
	k, err := g.Compile("source", "f")
	require.NoError(t, err)
	for _, bytes := range []int{20 << 10, 60 << 10, 50 << 10} {
		require.NoError(t, k.Launch(g.Stream(), Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: 1}, SharedBytes: bytes}))
	}
	require.Equal(t, []int32{60 << 10}, limits)
}

func TestSourceThatIncludesAFileIsLoadedWhenItsCodeChanges(t *testing.T) {
	g, code := newFakeGPU(t), byte(0)
	fakeCompiler(t, &code)
	for _, code = range []byte{1, 1, 2, 2, 1} {
		require.NoError(t, testkit.ErrorOf(g.Compile(`#include "mine.h"`, "f")))
	}
	require.Equal(t, int64(2), g.modules.Load())
}

func TestModulesAreBounded(t *testing.T) {
	g := newFakeGPU(t)
	fakeCompiler(t, new(byte))
	kept, err := g.Compile("kept", "f")
	require.NoError(t, err)
	for i := range maxModules + 20 {
		require.NoError(t, testkit.ErrorOf(g.Compile(fmt.Sprint(i), "f")))
	}
	require.Eventually(t, func() bool { runtime.GC(); return g.modules.Load() == maxModules+1 }, time.Minute, time.Millisecond)
	require.NoError(t, kept.Launch(g.Stream(), Shape{Grid: device.Dim{X: 1}, Block: device.Dim{X: 1}}))

	g.api.ModuleGetFunction = func(*driver.Handle, driver.Handle, string) driver.Result { return driver.ErrorNotFound }
	testkit.Invalid(t, testkit.ErrorOf(g.Compile("kept", "absent")), `"absent"`)
	require.LessOrEqual(t, g.modules.Load(), int64(maxModules+1))
}

func TestCacheFollowsTheSizeOfTheWork(t *testing.T) {
	g, allocations := newFakeGPU(t), 0
	const most = 1 << 26
	v, allocate := g.vector(t, most), g.api.MemAlloc
	g.api.MemAlloc = func(p *driver.Ptr, bytes uint64) driver.Result { allocations++; return allocate(p, bytes) }
	for n := most / 4; n < most; n += n / 50 {
		require.NoError(t, SortKeys(g.Stream(), v.View(0, n)))
		require.Less(t, g.allocated.Load(), int64(4.5*4*most), "the vector and its scratch, twice, and the slack")
	}
	allocations = 0
	for n := most - 1; n > most*2/3; n -= n / 50 {
		require.NoError(t, SortKeys(g.Stream(), v.View(0, n)))
	}
	require.Less(t, allocations, 3, "smaller calls reuse the scratch of larger ones")
}

func TestScatterTakesScratchInProportionToItsIndices(t *testing.T) {
	g := newFakeGPU(t)
	g.api.CopyToHost = func(dst []byte, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		copy(dst, slices.Repeat([]byte{0xFF}, int(bytes))) // the checks find nothing
		return 0
	}
	dst, few := g.vector(t, 1<<28), g.vector(t, 1000)
	before := g.allocated.Load()
	require.NoError(t, errors.Join(Scatter(g.Stream(), dst, few, few), ScatterUnique(g.Stream(), dst, few, few)))
	require.Less(t, g.allocated.Load()-before, int64(64*few.Len()))
}

func TestIdleMemoryIsFreedWhileOtherCallsGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newFakeGPU(t)
		g.vector(t, 1<<24).Free()
		small := g.vector(t, 100)
		for range 5 {
			require.NoError(t, SortKeys(g.Stream(), small))
			time.Sleep(expiryPeriod / 2)
		}
		require.Less(t, g.allocated.Load(), int64(1<<20))
		small.Free()
		time.Sleep(3 * expiryPeriod)
		require.Zero(t, g.allocated.Load())
	})
}

// sortPairs sorts slices of two pieces on a card that returns only ones. It requires
// that a sort that fails leaves the slices as they were, and holds no memory.
func sortPairs(ctx context.Context, t *testing.T, g *fakeGPU) (err error) {
	keys, vals := make([]int32, 2*minPiece), make([]int32, 2*minPiece)
	keys[0], vals[len(vals)-1] = 3, 5
	wantKeys, wantVals := slices.Clone(keys), slices.Clone(vals)
	defer func() {
		if panicked := recover(); panicked != nil {
			err = panicked.(error)
		}
		if err != nil {
			testkit.Identical(t, wantKeys, keys)
			testkit.Identical(t, wantVals, vals)
		}
		require.Zero(t, g.inUse(t))
		require.Empty(t, g.copying)
	}()
	return executor{g.GPU, g.Stream()}.Begin(ctx, "sort").Sort(backend.Pairs{Keys: backend.Of(keys), Vals: backend.Of(vals)}, false)
}

func TestSortOnSlicesLosesNothing(t *testing.T) {
	g := newFakeGPU(t)
	var copies atomic.Int64 // that will still succeed
	copies.Store(1000)
	g.api.CopyToHost = func(dst []byte, _ driver.Ptr, bytes uint64, _ driver.Handle) driver.Result {
		if copies.Add(-1) < 0 {
			return illegalAddress
		}
		copy(dst, slices.Repeat([]byte{0xFF}, int(bytes)))
		return 0
	}
	// atEachStep lets one more step succeed each time, until the sort does.
	atEachStep := func(ctx context.Context, left *atomic.Int64, want error) {
		for steps := int64(0); ; steps++ {
			left.Store(steps)
			err := sortPairs(ctx, t, g)
			if err == nil {
				require.Greater(t, steps, int64(2))
				return
			}
			require.ErrorIs(t, err, want)
		}
	}
	var looks atomic.Int64
	atEachStep(testkit.Countdown(t.Context(), &looks), &looks, context.Canceled)
	atEachStep(testkit.PanicCountdown(t.Context(), &looks), &looks, testkit.ErrInjected)
	userCode.announce()
	atEachStep(t.Context(), &copies, ErrFault)
}

func TestCancellationEndsAWaitForTheStream(t *testing.T) {
	g := newFakeGPU(t)
	ctx, cancel := context.WithCancel(t.Context())
	g.api.StreamQuery = func(driver.Handle) driver.Result { cancel(); return driver.ErrorNotReady }
	g.api.StreamSynchronize = func(driver.Handle) driver.Result { t.Error("waited without the context"); return 0 }
	require.ErrorIs(t, sortPairs(ctx, t, g), context.Canceled)

	g.Stream().turn.lock() // as by another goroutine's Synchronize
	defer g.Stream().turn.release()
	require.ErrorIs(t, sortPairs(ctx, t, g), context.Canceled)
}

func TestHistogramStopsWorkingOutEdgesWhenCancelled(t *testing.T) {
	require.Less(t, len(edges[int32](testkit.Countdown(t.Context(), new(atomic.Int64)), 0, 1, 1<<20)), 5000)
}

func TestSlicesAreReadInTheStreamsTurn(t *testing.T) {
	g, offsets, launches := newFakeGPU(t), []int{0, 0}, 0
	const entries = 5000 // too many for one launch
	earlierWork := sync.OnceFunc(func() { offsets[1] = entries })
	g.api.StreamSynchronize = func(driver.Handle) driver.Result { earlierWork(); return 0 }
	g.api.LaunchKernel = func(_ driver.Handle, _, _, _, _, _, _, _ uint32, _ driver.Handle, _, _ []*byte) driver.Result {
		launches++
		return 0
	}
	floats := func(n int) backend.Array { return backend.Of(make([]float32, n)) }
	a := backend.CSR{Cols: 1, Offsets: offsets, Columns: make([]int32, entries), Values: floats(entries)}
	require.NoError(t, executor{g.GPU, g.Stream()}.Begin(t.Context(), "MulVec").MulVec(floats(1), a, floats(1), false))
	require.Equal(t, 2, launches)
}

func TestCallsOnEmptyVectorsStillWait(t *testing.T) {
	g, waits := newFakeGPU(t), 0
	v := g.vector(t, 0)
	g.api.StreamSynchronize = func(driver.Handle) driver.Result { waits++; return 0 }
	require.NoError(t, errors.Join(v.Download(g.Stream(), nil), testkit.ErrorOf(ArgMin(g.Stream(), v))))
	require.Equal(t, 2, waits)
}

func TestSolverWorkspaceMayPass32Bits(t *testing.T) {
	if bits.UintSize == 32 {
		t.Skip("a GPU's host has 64 bits")
	}
	g, lib := newFakeGPU(t), stubs[driver.Solver]()
	replace(t, &loadSolver, func() (*driver.Solver, error) { return lib, nil })
	const wanted = 1<<35 + 8
	lib.PotrfSize = func(_, _ driver.Handle, _ int32, _ int64, _ int32, _ driver.Ptr, _ int64, _ int32, device, host *uint64) driver.Status {
		*device, *host = wanted, 5
		return 0
	}
	lib.Potrf = func(_, _ driver.Handle, _ int32, _ int64, _ int32, _ driver.Ptr, _ int64, _ int32, _ driver.Ptr, device uint64, host []byte, _ uint64, _ driver.Ptr) driver.Status {
		assert.Equal(t, uint64(wanted), device)
		assert.Greater(t, g.allocated.Load(), int64(wanted))
		assert.Len(t, host, 5)
		// Now another kernel faults, which cuSOLVER reports as a failure of its own.
		g.api.StreamSynchronize = func(driver.Handle) driver.Result { return illegalAddress }
		return 7
	}
	err := g.dense(t, func(c backend.Card) { c.Cholesky(c.New(1, 1)) })
	require.ErrorIs(t, err, ErrFault)
	require.Zero(t, g.inUse(t))
	require.Empty(t, g.libraries.lock)
}

func TestALibraryThatCannotStartOnAFullCardSaysSo(t *testing.T) {
	const notInitialized = 1
	g, lib := newFakeGPU(t), stubs[driver.Solver]()
	replace(t, &loadSolver, func() (*driver.Solver, error) { return lib, nil })
	lib.Create = func(*driver.Handle) driver.Status { return notInitialized }
	for left, isFull := range map[uint64]bool{7 << 20: true, 1 << 30: false} {
		g.api.MemGetInfo = func(free, total *uint64) driver.Result { *free, *total = left, 1<<34; return 0 }
		err := g.dense(t, func(c backend.Card) { c.Cholesky(c.New(1, 1)) })
		require.ErrorContains(t, err, "status 1")
		require.Equal(t, isFull, errors.Is(err, ErrOutOfMemory))
	}
}

func TestCloseUnpinsWhenTheContextIsLost(t *testing.T) {
	g := newFakeGPU(t)
	require.NotEmpty(t, g.pinned)
	g.api.CtxPush = func(driver.Handle) driver.Result { return illegalAddress }
	require.ErrorIs(t, g.Close(), ErrFault)
	require.Empty(t, g.pinned)
}

func TestZerosAreClearedBeforeEachUse(t *testing.T) {
	g, clearings := newFakeGPU(t), 0
	dirty, inUse := map[driver.Ptr]bool{}, map[driver.Ptr]bool{}
	g.api.Memset = func(start driver.Ptr, _ byte, bytes uint64, _ driver.Handle) driver.Result {
		clearings++
		for p := range dirty {
			if start <= p && p < start+driver.Ptr(bytes) {
				require.False(t, inUse[p], "the call still needs it")
				delete(dirty, p)
			}
		}
		return 0
	}
	take := func(pieces int) {
		clear(inUse)
		require.NoError(t, g.Stream().do("zeros", func(c *call) {
			for range pieces {
				p := c.zeros(maxFromStock)
				require.False(t, dirty[p])
				dirty[p], inUse[p] = true, true
			}
		}))
	}
	for range 100 {
		take(1)
	}
	require.Less(t, clearings, 5)
	take(2 * stockBytes / maxFromStock)
	take(3)
}
