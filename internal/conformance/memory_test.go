//go:build !race

// Under the race detector sync.Pool drops items at random, so nothing here would hold.

package conformance

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/internal/base/isa"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/sort"
)

func TestSmallBuiltinCallsDoNotAllocate(t *testing.T) {
	for name, call := range builtinCalls(1000) {
		var err error
		assert.Zero(t, testing.AllocsPerRun(20, func() { err = call(policy.Par) }), name)
		require.NoError(t, err)
	}
}

func TestScratchIsSmallReusedAndLetGo(t *testing.T) {
	testkit.SkipIfShort(t)
	const n, column, perWorker = 1 << 22, 4 << 22, 2 << 20
	calls, p := builtinCalls(n), policy.Par.WithWorkers(2)
	copies := map[string]int{"sort.Keys": 1, "sort.Pairs": 2, "sort.MergeSort": 1}
	bitmaps := map[string]int{"vector.ScatterUnique": p.Workers()}
	for name, call := range calls {
		if strings.HasPrefix(name, "sort.") && copies[name] == 0 {
			continue
		}
		idle := liveHeap()
		run := func() { require.NoError(t, call(p)) }
		assert.Less(t, testkit.AllocatedBy(run), copies[name]*(column+2*perWorker)+bitmaps[name]*n/8+column/16, "first %s", name)
		assert.Less(t, testkit.AllocatedBy(run), column/4, "second %s", name)
		assert.Less(t, liveHeap(), idle+column/64, "after %s", name)
	}
	runtime.KeepAlive(calls)
}

func TestNothingTakesMuchMoreThanOneCopy(t *testing.T) {
	testkit.SkipIfShort(t)
	const n, column, workers = 1 << 21, 4 << 21, 4 << 20
	for name, call := range everyCall(n) {
		columns := 1
		switch {
		case strings.HasSuffix(name, "Func"):
			continue // slow, and no different
		case name == "sort.MergeSortPairs":
			columns = 4
		case strings.Contains(name, "Wide"):
			columns = 7 // a key takes four, and a row's word two
		case strings.HasPrefix(name, "sort.By"), strings.HasPrefix(name, "sort.Indices"), name == "reduce.Distinct":
			columns = 3
		case strings.Contains(name, "Pairs"), name == "reduce.GroupBy", name == "compact.Generate",
			name == "reduce.DictionaryEncode", strings.HasPrefix(name, "hashmap.LookupAll"), strings.HasPrefix(name, "hashmap.") && strings.Contains(name, "Join"):
			columns = 2
		}
		if isa.Active() == isa.Portable { // which sorts by radix, and so takes a copy of the keys or the rows' words
			columns += map[string]int{"sort.KthMany": 1, "sort.IndicesBy": 2, "sort.ByWide": 2, "sort.ByWideDescending": 2}[name]
		}
		var held policy.Scratch
		require.NoError(t, call(policy.Par.WithWorkers(2).WithScratch(&held)))
		assert.Less(t, held.Bytes(), columns*column+workers, name)
	}
}

func TestAwkwardDataTakesNoMoreMemory(t *testing.T) {
	testkit.SkipIfShort(t)
	const n, column, workers = 1 << 22, 4 << 22, 8 << 20
	distinct, floats := testkit.Make(n, func(i int) int32 { return int32(i) }), testkit.Numbers[float32](testkit.NewSource(1), n)
	floats[5] = float32(math.NaN())
	within := func(name string, limit int, call call) {
		var held policy.Scratch
		require.NoError(t, call(policy.Par.WithWorkers(2).WithScratch(&held)))
		assert.Less(t, held.Bytes(), limit+workers, name)
	}
	within("a group for each row", 2*column+n*9/8, func(p policy.Policy) error {
		return testkit.ErrorOf2(reduce.GroupBy(p, nil, nil, distinct, floats, op.Sum[float32]()))
	})
	within("a NaN among the least", column/4, func(p policy.Policy) error { return testkit.ErrorOf(sort.Kth(p, floats, 10)) })
	within("wide indices", 2*column, func(p policy.Policy) error {
		return testkit.ErrorOf2(sort.Join[int64](p, nil, nil, distinct, distinct))
	})
}

func TestHeldScratchOutlivesCollections(t *testing.T) {
	testkit.SkipIfShort(t)
	var held policy.Scratch
	call := builtinCalls(1 << 20)["sort.Pairs"]
	run := func() { require.NoError(t, call(policy.Seq.WithScratch(&held))) }
	run()
	holding := liveHeap()
	require.GreaterOrEqual(t, held.Bytes(), 8<<20)
	require.Less(t, testkit.AllocatedBy(run), 1<<20)
	held.Release()
	require.Zero(t, held.Bytes())
	require.Less(t, liveHeap(), holding-8<<20)
	runtime.KeepAlive(call)
}

func TestScratchKeepsNoElementAlive(t *testing.T) {
	testkit.ShrinkTiles(t, 8)
	type box struct{ _ [64]byte }
	var held policy.Scratch
	p := policy.Par.WithScratch(&held)
	watch := func() []weak.Pointer[box] {
		boxes := testkit.Make(3000, func(int) *box { return new(box) })
		keys := testkit.Numbers[int32](testkit.NewSource(1), len(boxes))
		require.NoError(t, sort.Pairs(p, slices.Clone(keys), boxes))
		require.NoError(t, sort.Func(p, boxes, func(*box, *box) int { return rand.IntN(3) - 1 }))
		require.NoError(t, testkit.ErrorOf(compact.Unique(p, nil, boxes)))
		_, _, err := reduce.ByKey(p, nil, nil, keys, boxes, op.Func(nil, func(a, _ *box) *box { return a }))
		require.NoError(t, err)
		return testkit.Make(len(boxes), func(i int) weak.Pointer[box] { return weak.Make(boxes[i]) })
	}
	watched := watch()
	require.Eventually(t, func() bool { // a helper that came late may not have exited yet
		runtime.GC()
		return !slices.ContainsFunc(watched, func(w weak.Pointer[box]) bool { return w.Value() != nil })
	}, time.Minute, time.Millisecond)
	require.Positive(t, held.Bytes())
}

func TestHeldScratchDropsWhatIsOutgrown(t *testing.T) {
	var held policy.Scratch
	const step = 1 << 17
	for n := 9 * step; n <= 40*step; n += step {
		policy.Borrow[byte](policy.Seq.WithScratch(&held), n).Return()
	}
	require.Equal(t, 40*step, held.Bytes())
}
