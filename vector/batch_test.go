package vector_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

const batchLen = 100_000

// scattered returns batchLen slices of one element, in no order in memory.
func scattered() [][]int {
	all, order := make([]int, batchLen), rand.New(rand.NewPCG(1, 2)).Perm(batchLen)
	return testkit.Make(batchLen, func(i int) []int { return all[order[i]:][:1] })
}

func TestCopyBatchRefusesExactlyTheOverlaps(t *testing.T) {
	var all [24]int8
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var dsts, srcs [][]int8
		var writes, reads [len(all)]int
		for range random.IntN(4) {
			n, to, from := random.IntN(5), random.IntN(20), random.IntN(20)
			dsts, srcs = append(dsts, all[to:to+n]), append(srcs, all[from:from+n])
			for i := range n {
				writes[to+i]++
				reads[from+i]++
			}
		}
		overlaps := false
		for i, n := range writes {
			overlaps = overlaps || n > 1 || n > 0 && reads[i] > 0
		}
		require.Equal(t, overlaps, vector.CopyBatch(policy.Seq, dsts, srcs) != nil, "writes %v, reads %v", writes, reads)
	}
}

func TestCopyBatchIsCancelledWhileItChecks(t *testing.T) {
	dsts, srcs := scattered(), scattered()
	srcs[batchLen-1] = dsts[0] // which only the end of the check finds
	testkit.Invalid(t, vector.CopyBatch(policy.Seq, dsts, srcs), "dsts[0] overlaps srcs[99999]")
	for _, looks := range []int64{3, 40, 100, 200} {
		var left atomic.Int64
		left.Store(looks)
		ctx := testkit.Countdown(t.Context(), &left)
		require.ErrorIs(t, vector.CopyBatch(policy.Seq.WithContext(ctx), dsts, srcs), context.Canceled)
	}
}

func TestCopyBatchChecksInHeldScratch(t *testing.T) {
	dsts, srcs, p := scattered(), scattered(), policy.Seq.WithScratch(new(policy.Scratch))
	require.NoError(t, vector.CopyBatch(p, dsts, srcs))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, vector.CopyBatch(p, dsts, srcs))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(batchLen))
}
