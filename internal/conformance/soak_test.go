package conformance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

// TestSoak has 100 goroutines mix every family of algorithms with nesting,
// cancellation and panics, under a busy collector and a changing GOMAXPROCS.
// It takes about a second unless GODPP_SOAK gives a time. -race turns on checkptr too:
//
//	GODPP_SOAK=10m go test -race -run Soak -timeout 0 -v ./internal/conformance
func TestSoak(t *testing.T) {
	duration, seed, longest := 500*time.Millisecond, uint64(1), 2000
	if setting := os.Getenv("GODPP_SOAK"); setting != "" {
		var err error
		duration, err = time.ParseDuration(setting)
		require.NoError(t, err, "GODPP_SOAK")
		seed, longest = rand.Uint64(), 200_000
	} else {
		testkit.SkipIfShort(t)
	}
	t.Log("seed", seed)
	before := liveHeap()

	t.Run("small tiles", func(t *testing.T) {
		testkit.ShrinkTiles(t, 32)
		runSoak(t, seed, duration/2, 2000)
	})
	t.Run("real tiles", func(t *testing.T) { runSoak(t, seed, duration/2, longest) })

	require.NoError(t, goleak.Find())
	const slack = 8 << 20 // the runtime keeps a record for each goroutine and thread that it has had at once
	require.Less(t, liveHeap(), before+slack, "memory comes back")
}

// A soak is what the goroutines share.
type soak struct {
	t        *testing.T
	devices  []*device.Device
	scratch  policy.Scratch
	outcomes [fates]atomic.Int64
}

func runSoak(t *testing.T, seed uint64, duration time.Duration, longest int) {
	const goroutines, patience = 100, 5 * time.Minute
	s := &soak{t: t}
	for _, c := range []device.Config{{}, {SMs: 1}, {SMs: 7}, {SMs: 3, Sanitize: true}} {
		d, err := device.New(c)
		require.NoError(t, err)
		s.devices = append(s.devices, d)
	}
	ctx, stop := context.WithTimeout(t.Context(), duration)
	defer stop()
	hang := time.AfterFunc(duration+patience, func() {
		_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, 1)
		panic("the soak test hangs")
	})
	defer hang.Stop()

	var wg sync.WaitGroup
	wg.Go(func() { s.disturb(ctx) })
	for g := range goroutines {
		wg.Go(func() {
			source := testkit.NewSource(seed + uint64(g))
			for i := g; i == g || ctx.Err() == nil && !t.Failed(); i++ {
				limit := testkit.Pick(source, 40, 300, 2000)
				if source.IntN(32) == 0 {
					limit = longest
				}
				s.play(source, workloads[i%len(workloads)], source.IntN(limit), 2)
			}
		})
	}
	wg.Wait()

	for _, d := range s.devices {
		d.TrimCache()
		require.Zero(t, d.Counters().MemoryInUse)
		require.NoError(t, d.Close())
	}
	for f, name := range fateNames {
		t.Log(s.outcomes[f].Load(), name)
	}
}

// disturb changes what the library cannot count on staying the same.
func (s *soak) disturb(ctx context.Context) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	for source := testkit.NewSource(0); ctx.Err() == nil; {
		runtime.GOMAXPROCS(testkit.Pick(source, 1, 2, 3, 8, 16))
		profiler, err := device.StartProfiler(testkit.Pick(source, s.devices...))
		if err != nil {
			s.t.Error(err)
			return
		}
		runtime.GC()
		s.scratch.Release()
		time.Sleep(20 * time.Millisecond)
		profiler.Stop()
	}
}

// A fate is what happens to a round part of the way through.
type fate int

const (
	completes fate = iota
	nests
	isCancelled
	panics
	exits
	fates
)

var fateNames = [fates]string{"completed", "nested", "cancelled", "panicked", "exited"}

var errSoakPanic = errors.New("a panic on purpose")

// A round is one run of a workload.
type round struct {
	*testkit.Source
	p      policy.Policy
	device *device.Device
	n      int
	hook   func() // every callback and kernel calls it
	// wrong reports a wrong answer, or a broken promise after a fault.
	wrong func(what string)
}

// play runs a workload under a drawn policy and fate, and requires the outcome that the contract promises.
func (s *soak) play(source *testkit.Source, w workload, n, depth int) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	d, drawn, innerSeed := testkit.Pick(source, s.devices...), fate(source.IntN(int(fates))), source.Uint64()
	stream, err := d.NewStream()
	if err != nil {
		s.t.Error(err)
		return
	}
	p := testkit.Pick(source, policy.Seq, policy.Par, policy.Par.WithWorkers(7), policy.Device, policy.On(d), policy.On(stream))
	p = p.WithContext(ctx).WithScratch(testkit.Pick(source, nil, &s.scratch))

	var struck atomic.Bool
	hook, running := failAt(1+source.Int64N(int64(testkit.Pick(source, 3, n+1))), func() {
		struck.Store(true)
		switch inner := testkit.NewSource(innerSeed); {
		case drawn == nests && depth > 0:
			s.play(inner, testkit.Pick(inner, workloads...), inner.IntN(500), depth-1)
		case drawn == isCancelled:
			cancel()
		case drawn == panics:
			panic(errSoakPanic)
		case drawn == exits && !w.asynchronous:
			runtime.Goexit()
		}
	})
	if drawn == isCancelled { // work with no callback is cancelled too
		defer time.AfterFunc(time.Duration(source.IntN(1+50*n)), cancel).Stop()
	}
	wrong := func(what string) {
		s.t.Errorf("%s, n = %d, under %v, to be %s: %s", w.name, n, p, fateNames[drawn], what)
	}

	got, want := attempt(w, &round{source, p, d, n, hook, wrong}), completes
	switch {
	case drawn == isCancelled && got == isCancelled:
		want = isCancelled
	case struck.Load() && (drawn == panics || drawn == exits && !w.asynchronous):
		want = drawn
	}
	if got != want {
		wrong(fmt.Sprintf("it %s, but should have %s", fateNames[got], fateNames[want]))
	}
	if err := stream.Close(); err != nil || running.Load() != 0 {
		wrong(fmt.Sprintf("it left %d callbacks running, and %v in its stream", running.Load(), err))
	}
	if drawn == nests && depth > 0 && struck.Load() {
		got = nests
	}
	s.outcomes[got].Add(1)
}

// attempt runs a round on a goroutine of its own, which a callback may end.
func attempt(w workload, r *round) fate {
	outcome := make(chan fate)
	go func() {
		got := exits
		defer func() {
			if value := recover(); value != nil {
				got = panics
				if raised, ok := value.(*policy.PanicError); !ok || raised.Value != any(errSoakPanic) {
					r.wrong(fmt.Sprintf("%v\n%s", value, debug.Stack()))
				}
			}
			outcome <- got
		}()
		err := w.run(r)
		if got = completes; errors.Is(err, context.Canceled) {
			got = isCancelled
		} else if err != nil {
			r.wrong(err.Error())
		}
	}()
	return <-outcome
}

func liveHeap() int {
	for range 3 {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
