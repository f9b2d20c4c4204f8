package sort_test

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
)

// interruptAnywhere runs f to the end to count its steps, then again with a drawn number of them.
func interruptAnywhere(c testkit.Case, f func(left *atomic.Int64)) {
	const plenty = 1 << 40
	var left atomic.Int64
	left.Store(plenty)
	f(&left)
	left.Store(c.Int64N(plenty - left.Load() + 1))
	f(&left)
}

func requirePermutation(t require.TestingT, order []int32) {
	testkit.Identical(t, iota32(len(order)), slices.Sorted(slices.Values(order)))
}

func TestCancelledSortLosesNothing(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		source := arrange(c.Source, numbers[int32](c.Source, c.N%5000))
		want, offsets := stablySorted(source), c.Offsets(c.Flags(len(source)))
		paired := testkit.Pick(c.Source, sort.Pairs[int32, int32], sort.Pairs[int32, int32], sort.MergeSortPairs[int32, int32])
		interruptAnywhere(c, func(left *atomic.Int64) {
			keys, vals := slices.Clone(source), iota32(len(source))
			if err := paired(c.Policy.WithContext(testkit.Countdown(t.Context(), left)), keys, vals); err != nil {
				require.ErrorIs(c, err, context.Canceled)
			} else {
				require.True(c, slices.IsSorted(keys))
			}
			requirePermutation(c, vals)
			testkit.Identical(c, permute(source, vals), keys)
		})
		for _, f := range []func(policy.Policy, []int32) error{
			sort.Keys[int32], sort.MergeSort[int32], sort.QuickSort[int32],
			func(p policy.Policy, keys []int32) error { return sort.Segmented(p, keys, offsets) },
			func(p policy.Policy, keys []int32) error { return sort.Partial(p, keys, len(keys)/40) },
		} {
			interruptAnywhere(c, func(left *atomic.Int64) {
				keys := slices.Clone(source)
				require.Equal(c, f(c.Policy.WithContext(testkit.Countdown(t.Context(), left)), keys) != nil, left.Load() < 0)
				testkit.Identical(c, want, slices.Sorted(slices.Values(keys)))
			})
		}
	})
}

func TestPanickingComparatorLosesNothing(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		keys := numbers[int32](c.Source, c.N%2000)
		interruptAnywhere(c, func(left *atomic.Int64) {
			order := iota32(len(keys))
			defer func() {
				_, panicked := recover().(*policy.PanicError)
				require.Equal(c, left.Load() < 0, panicked)
				requirePermutation(c, order)
			}()
			require.NoError(c, sort.Func(c.Policy, order, func(a, b int32) int {
				if left.Add(-1) < 0 {
					panic("comparator")
				}
				return cmp.Compare(keys[a], keys[b])
			}))
		})
	})
}

func TestInconsistentOrderLosesNothing(t *testing.T) {
	testkit.Check(t, func(c testkit.Case) {
		order := iota32(c.N % 5000)
		require.NoError(c, sort.Func(c.Policy, order, func(int32, int32) int { return rand.IntN(3) - 1 }))
		requirePermutation(c, order)
	})
}
