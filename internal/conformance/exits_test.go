package conformance

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// A hookedContext calls a function at each call of Err or Done, and is never cancelled.
type hookedContext struct {
	context.Context
	onErr, onDone func()
}

func (c hookedContext) Err() error {
	if c.onErr != nil {
		c.onErr()
	}
	return nil
}

func (c hookedContext) Done() <-chan struct{} {
	if c.onDone != nil {
		c.onDone()
	}
	return nil
}

// atLook returns a context that calls f at the one look that takes left below zero.
func atLook(left *atomic.Int64, f func()) context.Context {
	return hookedContext{Context: context.Background(), onErr: func() {
		if left.Add(-1) == -1 {
			f()
		}
	}}
}

// An ending is how a call ended.
type ending struct {
	err      error
	panicked any
	exited   bool
}

func endingOf(f func() error) ending {
	done := make(chan ending)
	go func() {
		e := ending{exited: true}
		defer func() {
			if e.panicked = recover(); e.panicked != nil {
				e.exited = false
			}
			if wrapped, ok := e.panicked.(*policy.PanicError); ok {
				e.panicked = wrapped.Value
			}
			done <- e
		}()
		e = ending{err: f()}
	}()
	return <-done
}

// A fault stops a call at the look at the context that takes left below zero.
type fault struct {
	name string
	run  func(c call, left *atomic.Int64) error
	want ending
}

func faults(t *testing.T) []fault {
	d, err := device.New(device.Config{SMs: 2})
	require.NoError(t, err)
	s, err := d.NewStream()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	// Work that is queued during one launch runs before the next.
	all := []fault{{"other work panics", func(c call, left *atomic.Int64) error {
		ctx := atLook(left, func() { assert.NoError(t, s.Call("other", func() error { panic(testkit.ErrInjected) })) })
		if err := c(policy.On(s).WithContext(ctx)); err != nil {
			return err
		}
		return s.Synchronize()
	}, ending{panicked: testkit.ErrInjected}}}
	for _, p := range []policy.Policy{policy.Seq, policy.Par.WithWorkers(3)} {
		all = append(all,
			fault{fmt.Sprint("cancelled under ", p), func(c call, left *atomic.Int64) error {
				return c(p.WithContext(testkit.Countdown(t.Context(), left)))
			}, ending{err: context.Canceled}},
			fault{fmt.Sprint("panics under ", p), func(c call, left *atomic.Int64) error {
				return c(p.WithContext(testkit.PanicCountdown(t.Context(), left)))
			}, ending{panicked: testkit.ErrInjected}},
			fault{fmt.Sprint("exits under ", p), func(c call, left *atomic.Int64) error {
				return c(p.WithContext(atLook(left, runtime.Goexit)))
			}, ending{exited: true}})
	}
	return all
}

// strikeEverywhere stops a call at every step-th look at the context, until one
// run has fewer looks. It calls check after each run.
func (f fault) strikeEverywhere(t *testing.T, name string, step int64, c call, check func() bool) {
	for look := int64(0); ; look += step {
		left := new(atomic.Int64)
		left.Store(look)
		got := endingOf(func() error { return f.run(c, left) })
		if !check() {
			t.Fatalf("%s, %s at look %d: rows are lost", name, f.name, look)
		}
		switch {
		case got == f.want:
		case got == ending{} && left.Load() >= 0:
			return
		default:
			t.Fatalf("%s, %s at look %d: it ended with %+v", name, f.name, look, got)
		}
	}
}

func lookStep() int64 {
	if testing.Short() {
		return 7
	}
	return 1
}

func TestEveryAlgorithmStopsAtEveryLook(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	for _, f := range faults(t) {
		for name, call := range everyCall(18) {
			f.strikeEverywhere(t, name, lookStep(), call, func() bool { return true })
		}
	}
}

func TestNoExitKeepsALoan(t *testing.T) {
	testkit.SkipIfShort(t)
	testkit.ShrinkTiles(t, 8)
	for name, call := range everyCall(70) {
		t.Run(name, func(t *testing.T) {
			testkit.Interrupt(t, 25, func(p policy.Policy) ([]float64, error) { return nil, call(p) })
		})
	}
}

// A table is rows that a call moves about in place. Each value is the first place of its key.
type table struct {
	source, keys, vals []int32
	offsets            []int32
}

func (r *table) reset() {
	r.keys = append(r.keys[:0], r.source...)
	r.vals = testkit.Make(len(r.source), func(i int) int32 { return int32(i) })
}

func (r *table) inPlaceCalls() map[string]call {
	n, compare := len(r.source), cmp.Compare[int32]
	return map[string]call{
		"sort.Keys":           func(p policy.Policy) error { return sort.Keys(p, r.keys) },
		"sort.RadixSort":      func(p policy.Policy) error { return sort.RadixSort(p, r.keys) },
		"sort.MergeSort":      func(p policy.Policy) error { return sort.MergeSort(p, r.keys) },
		"sort.QuickSort":      func(p policy.Policy) error { return sort.QuickSort(p, r.keys) },
		"sort.Func":           func(p policy.Policy) error { return sort.Func(p, r.keys, compare) },
		"sort.By":             func(p policy.Policy) error { return sort.By(p, r.keys, func(x int32) int32 { return x }) },
		"sort.Partial":        func(p policy.Policy) error { return sort.Partial(p, r.keys, n/40) },
		"sort.Segmented":      func(p policy.Policy) error { return sort.Segmented(p, r.keys, r.offsets) },
		"sort.Pairs":          func(p policy.Policy) error { return sort.Pairs(p, r.keys, r.vals) },
		"sort.PairsFunc":      func(p policy.Policy) error { return sort.PairsFunc(p, r.keys, r.vals, compare) },
		"sort.MergeSortPairs": func(p policy.Policy) error { return sort.MergeSortPairs(p, r.keys, r.vals) },
		"sort.SegmentedPairs": func(p policy.Policy) error { return sort.SegmentedPairs(p, r.keys, r.vals, r.offsets) },
		"vector.Shuffle":      func(p policy.Policy) error { return vector.Shuffle(p, r.keys, r.keys, 1) },
		"vector.Reverse":      func(p policy.Policy) error { return vector.Reverse(p, r.keys, r.keys) },
		"vector.Rotate":       func(p policy.Policy) error { return vector.Rotate(p, r.keys, r.keys, n/3) },
		"compact.Partition": func(p policy.Policy) error {
			return testkit.ErrorOf(compact.Partition(p, r.keys, func(x int32) bool { return x%2 == 0 }))
		},
	}
}

// requireNothingLost strikes the named calls, or all if none are named.
func requireNothingLost(t *testing.T, source []int32, step int64, names ...string) {
	n := int32(len(source))
	r, sorted := &table{source: source, offsets: []int32{0, n / 9, n / 3, n}}, slices.Sorted(slices.Values(source))
	for _, f := range faults(t) {
		for name, call := range r.inPlaceCalls() {
			if names != nil && !slices.Contains(names, name) {
				continue
			}
			r.reset()
			f.strikeEverywhere(t, name, step, call, func() bool {
				defer r.reset()
				if !strings.Contains(name, "Pairs") {
					return sort.Keys(policy.Seq, r.keys) == nil && slices.Equal(sorted, r.keys)
				}
				seen := make([]bool, n)
				for i, val := range r.vals {
					if seen[val] || source[val] != r.keys[i] {
						return false
					}
					seen[val] = true
				}
				return true
			})
		}
	}
}

func TestNoExitLosesARow(t *testing.T) {
	testkit.ShrinkTiles(t, 16)
	requireNothingLost(t, skewedData(130).src, lookStep())
	// Buckets that are split again, and buckets that are in order or in reverse already.
	nested := testkit.Make(500, func(i int) int32 {
		return []int32{int32(i), 1<<20 - int32(i), 1<<30 + int32(i*i%97), 1<<30 + int32(i%7)}[i%4]
	})
	requireNothingLost(t, nested, 2*lookStep()-1, "sort.Pairs")
	// Enough keys for the workers to share the vector quicksort.
	requireNothingLost(t, newData(12_000).src, 97*lookStep(), "sort.Keys")
}
