package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

// A cost is counted, so it does not vary with the machine. Each tile of each pass is one look at the context.
type cost struct{ looks, callbacks, bytes int }

func costs(t *testing.T, d *data) map[string]cost {
	var now cost
	all := map[string]cost{}
	ctx := hookedContext{Context: t.Context(), onErr: func() { now.looks++ }}
	for name, call := range d.everyCall(func() { now.callbacks++ }) {
		p := policy.Seq.WithContext(ctx).WithScratch(new(policy.Scratch)) // which is empty, so it counts too
		now = cost{}
		now.bytes = testkit.AllocatedBy(func() { require.NoError(t, call(p), name) })
		all[name] = now
	}
	return all
}

// risingData has keys that grow, and runs of one.
func risingData(n int) *data {
	d := newData(n)
	for i := range d.src {
		d.src[i], d.some[i], d.keys[i] = int32(1+i*i/16), int32(i), int32(i%3)
	}
	return d
}

func TestCostIsInProportion(t *testing.T) {
	testkit.SkipIfShort(t)
	// Sorts take n log n steps, and scratch memory is rounded up to a power of two.
	const tile, n, mostGrowth = 16, 4200, 20
	const writeBuffers = 1 << 20 // which a split takes only once its output is too large for the cache
	testkit.ShrinkTiles(t, tile)
	for shape, newData := range map[string]func(int) *data{"uniform": newData, "skewed": skewedData, "rising": risingData} {
		small := costs(t, newData(n))
		for name, large := range costs(t, newData(10*n)) {
			assert.LessOrEqual(t, large.looks, mostGrowth*small[name].looks+n/tile, "looks of %s on %s input", name, shape)
			assert.LessOrEqual(t, large.callbacks, mostGrowth*small[name].callbacks, "callbacks of %s on %s input", name, shape)
			assert.LessOrEqual(t, large.bytes, mostGrowth*small[name].bytes+writeBuffers, "bytes of %s on %s input", name, shape)
			// One giant run, segment or bucket must not hide a cancellation.
			assert.GreaterOrEqual(t, large.looks, n/tile/2, "looks of %s on %s input", name, shape)
		}
	}
}
