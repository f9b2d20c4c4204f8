package rows

import (
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/bench/peers/internal/contest"
	"github.com/godpp/godpp/bench/peers/internal/native"
)

func newArena(t *testing.T) *native.Arena {
	arena, err := native.NewArena()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, arena.Close()) })
	return arena
}

func TestNamesAreDistinctAndEveryLabelHasItsRow(t *testing.T) {
	named := map[string]bool{}
	for _, r := range All() {
		assert.False(t, named[r.Name()], r.Name())
		named[r.Name()] = true
	}
	for name := range overview {
		assert.True(t, named[name], name)
	}
}

// Each kind of work is set up small, and cold so that a pass is one call.
func TestGoContestantsPassTheirChecksAndDoingNothingFails(t *testing.T) {
	tools := &native.Toolchain{Compiler: "no-such-compiler", Log: io.Discard}
	arena, seen := newArena(t), map[string]bool{}
	for _, r := range All() {
		if seen[r.Work] || r.Section == Sparse && r.Size != "30x30" {
			continue
		}
		seen[r.Work] = true
		if r.N, r.cold, r.only = 1024, true, nil; r.Section == Dense {
			r.N = 33
		}
		t.Run(r.Work, func(t *testing.T) {
			b := r.setUp(tools, arena)
			require.GreaterOrEqual(t, len(b.Contestants), 2)
			for _, c := range slices.DeleteFunc(b.Contestants, func(c contest.Contestant) bool { return c.Role == contest.Yardstick }) {
				b.Reset()
				_, err := must(c.Start()).Pass()
				require.NoError(t, err, c.Name)
				require.NoError(t, b.Check(), c.Name)
			}
			if b.Reset(); r.Work != "sort/uint32/sorted" && r.Work != "sort/uint64/sorted" {
				assert.Error(t, b.Check())
			}
		})
	}
}

func TestASortMustOrderEachInputAndKeepItsElements(t *testing.T) {
	keys := make([]uint64, 6)
	b := &bench{Trial: contest.Trial{Calls: 2}, n: 3}
	b.expectSorted(func() { copy(keys, []uint64{9, 7, 8, 2, 0, 2}) }, func(i int) bool { return keys[i-1] <= keys[i] }, func(i int) uint64 { return keys[i] })
	check := func(output ...uint64) error {
		copy(keys, output)
		return b.Check()
	}
	require.NoError(t, check(7, 8, 9, 0, 2, 2))
	require.EqualError(t, check(7, 8, 9, 2, 2, 0), "element 5 is out of order")
	require.EqualError(t, check(7, 8, 9, 0, 0, 2), "its elements are not those of the input")
}

func TestOneWrongElementIsFound(t *testing.T) {
	require.EqualError(t, same([]int32{1, 2, 4, 9}, []int32{1, 2, 3}), "element 2 is 4, not 3")
	require.EqualError(t, sameCounted([]int32{1, 2}, []int64{2}, []int32{1}), "it has 2 elements, not 1")
	require.Error(t, near("x", []float64{1, 2.000001}, []float64{1, 2}, tolerance64))

	require.Error(t, near("x", []float64{math.NaN()}, []float64{1}, tolerance64))
}

func TestAProfileFindsTheLaunchesOfACall(t *testing.T) {
	r := scanInt32.at(Serial, 1<<22)
	r.only = []string{contest.Device}
	result, err := r.Measure(nil, newArena(t), 1)
	require.NoError(t, err)
	assert.Positive(t, result.Share.Serial)
	assert.Less(t, result.Share.Serial, 1.0)
	assert.GreaterOrEqual(t, result.Share.Alone, result.Share.Serial)
}
