package conformance

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestEveryAlgorithmIsANamedLaunch(t *testing.T) {
	for _, n := range []int{3, 1000} {
		d, err := device.New(device.Config{SMs: 3})
		require.NoError(t, err)
		for name, call := range everyCall(n) {
			require.NoError(t, call(policy.On(d)), name)
			require.Positive(t, d.Counters().LaunchesByName[name], name)
		}
		require.NoError(t, d.Close())
	}
}

func TestEveryAlgorithmRefusesADeadPolicy(t *testing.T) {
	closed, err := device.New(device.Config{})
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{0, 1, 1000, 70_000} {
		for name, call := range everyCall(n) {
			testkit.Invalid(t, call(policy.On(closed)), name, "closed")
			testkit.Invalid(t, call(policy.On(nil)), name, "nil")
			testkit.Invalid(t, call(policy.On((*device.Device)(nil))), name, "nil")
			for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
				require.ErrorIs(t, call(p.WithContext(ctx)), context.Canceled, name)
			}
		}
	}
}

// A launch takes a stream's pending failure, so a call must make none after it has met an error.
func TestAFailedStreamStopsTheWholeCall(t *testing.T) {
	d, err := device.New(device.Config{SMs: 2})
	require.NoError(t, err)
	s, err := d.NewStream()
	require.NoError(t, err)
	boom, p := errors.New("boom"), policy.On(s)
	fail := func() { require.NoError(t, s.Call("", func() error { return boom })) }
	for name, call := range everyCall(100) {
		fail()
		require.ErrorIs(t, call(p), boom, name)
		assert.Zero(t, d.Counters().LaunchesByName[name], name)
	}

	fail()
	xs, offsets := []int32{1}, []int32{0, 1}
	testkit.Invalid(t, reduce.Segmented(p, xs, xs, offsets, op.Sum[int32]()), "overlaps")
	testkit.Invalid(t, scan.InclusiveByOffsets(p, nil, xs, offsets, op.Sum[int32]()), "len(dst)")
	testkit.Invalid(t, compact.SegmentIDs(p, offsets[:1], offsets), "overlaps")
	testkit.Invalid(t, compact.LoadBalance(p, offsets, nil), "f is nil")
	require.ErrorIs(t, d.Close(), boom, "a refusal leaves the failure to be reported")
}

// failAt returns a hook that calls fail on its k-th call, and a count of the hooks still running.
func failAt(k int64, fail func()) (hook func(), running *atomic.Int64) {
	var calls atomic.Int64
	running = new(atomic.Int64)
	return func() {
		running.Add(1)
		defer running.Add(-1)
		if calls.Add(1) == k {
			fail()
		}
	}, running
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestPanicReachesTheCallerOnce(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	boom := errors.New("boom")
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		nested := func() { _ = vector.ForEach(p, 1, func(int) { panic(boom) }) }
		for _, n := range []int{3, 400} {
			for name, call := range callbackCalls(n) {
				for _, fail := range []func(){func() { panic(boom) }, nested} {
					hook, running := failAt(int64(n/8+1), fail)
					got, ok := panicOf(func() { _ = call(p, hook) }).(*policy.PanicError)
					require.True(t, ok, name)
					require.Same(t, boom, got.Value, name)
					require.Contains(t, got.Error(), "contract_test.go", "the stack is that of the panic")
					require.Zero(t, running.Load(), name)
				}
				require.NoError(t, call(p, func() {}), "the library stays usable")
			}
		}
	})
}

func TestUncomparableKeysPanicLikeACallback(t *testing.T) {
	keys, vals := []any{[]int{}, []int{}}, []int{1, 2}
	for _, call := range []func(){
		func() { _, _ = compact.Unique(policy.Seq, nil, keys) },
		func() { _ = scan.InclusiveByKey(policy.Seq, vals, keys, vals, op.Sum[int]()) },
		func() { _, _, _ = reduce.ByKey(policy.Seq, nil, nil, keys, vals, op.Sum[int]()) },
	} {
		require.IsType(t, &policy.PanicError{}, panicOf(call))
	}
}

func TestGoexitEndsTheCaller(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
		for name, call := range callbackCalls(400) {
			hook, running := failAt(51, runtime.Goexit)
			outcome := make(chan any)
			go func() {
				var returned any
				defer func() { outcome <- []any{returned, recover()} }()
				returned = []error{call(p, hook)}
			}()
			require.Equal(t, []any{nil, nil}, <-outcome, name)
			require.Zero(t, running.Load(), name)
		}
	})
}

func TestCancellationStopsWithinATile(t *testing.T) {
	const tile, n = 8, 20_000
	testkit.ShrinkTiles(t, tile)
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		for name, call := range callbackCalls(n) {
			ctx, cancel := context.WithCancel(t.Context())
			var calls, late atomic.Int64
			err := call(p.WithContext(ctx), func() {
				if calls.Add(1) == 100 {
					cancel()
				}
				if ctx.Err() != nil {
					late.Add(1)
				}
			})
			cancel()
			require.ErrorIs(t, err, context.Canceled, name)
			// A tile of a set operation also makes five binary searches.
			require.Less(t, late.Load(), int64(p.Workers()*(10*tile+p.Workers())), name)
		}
	})
}

func TestNestedCallsUnderALockEnd(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	for _, procs := range []int{1, 4} {
		previous := runtime.GOMAXPROCS(procs)
		testkit.EachPolicy(t, func(t *testing.T, p policy.Policy) {
			var mu sync.Mutex
			src, dst, sum := testkit.Make(500, func(i int) int { return i }), make([]int, 500), 0
			require.NoError(t, vector.ForEach(p, 70, func(int) {
				mu.Lock()
				defer mu.Unlock()
				total, err := scan.Exclusive(p, dst, src, 0, op.Sum[int]())
				assert.NoError(t, err)
				sum += total
			}))
			require.Equal(t, 70*499*500/2, sum)
		})
		runtime.GOMAXPROCS(previous)
	}
}

func TestManyCallersAtOnce(t *testing.T) {
	testkit.ShrinkTiles(t, 16)
	var wg sync.WaitGroup
	var held policy.Scratch
	for _, named := range testkit.Policies() {
		wg.Go(func() {
			src := indices(700)
			for name, call := range everyCall(len(src)) {
				sum, err := reduce.Sum(named.Policy.WithScratch(&held), src)
				assert.EqualValues(t, 699*700/2, sum)
				assert.NoError(t, errors.Join(err, call(named.Policy.WithScratch(&held))), name)
			}
		})
	}
	wg.Wait()
}

// meet returns a hook that blocks until n goroutines are inside it at once.
func meet(t *testing.T, n int64) func() {
	var inside atomic.Int64
	met := make(chan struct{})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return func() {
		if inside.Add(1) == n {
			close(met)
		}
		select {
		case <-met:
		case <-ctx.Done():
			t.Errorf("only %d of %d workers came", inside.Load(), n)
		}
	}
}

func TestFewSlowItemsUseEveryWorker(t *testing.T) {
	d, err := device.New(device.Config{SMs: 8})
	require.NoError(t, err)
	for _, p := range []policy.Policy{policy.Par.WithWorkers(8), policy.On(d)} {
		calls := callbackCalls(8)
		for _, name := range []string{"vector.ForEach", "vector.Transform", "reduce.Transform", "reduce.CountIf", "compact.If", "sort.By"} {
			require.NoError(t, calls[name](p, meet(t, 8)), name)
		}
		require.NoError(t, callbackCalls(16)["reduce.Reduce"](p, meet(t, 8)))
	}
}

func TestOneGiantSegmentUsesEveryWorker(t *testing.T) {
	const workers, n = 4, 100_000
	offsets := make([]int32, n+1)
	for i := n / 2; i <= n; i++ {
		offsets[i] = n
	}
	hook := meet(t, workers)
	sum := op.Func(0, func(a, b int32) int32 { hook(); return a + b })
	require.NoError(t, reduce.Segmented(policy.Par.WithWorkers(workers), make([]int32, n), make([]int32, n), offsets, sum))
}

func TestSeqAndParRunInsideSynctest(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	for range 2 { // nothing may be carried from one bubble to the next
		synctest.Test(t, func(t *testing.T) {
			for _, p := range []policy.Policy{policy.Seq, policy.Par.WithWorkers(4)} {
				for name, call := range builtinCalls(500) {
					require.NoError(t, call(p), name)
				}
				for name, call := range callbackCalls(60) {
					require.NoError(t, call(p, func() { time.Sleep(time.Second) }), name)
				}
			}
		})
	}
}
