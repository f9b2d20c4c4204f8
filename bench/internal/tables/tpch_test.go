package tables

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func TestTPCHAgreesWithPlainLoops(t *testing.T) {
	const items = 200_000
	w, p := newWarehouse(testkit.NewSource(1).Rand, items), policy.Par.WithWorkers(2).WithScratch(new(policy.Scratch))
	var got []q1Row
	var err error
	require.Less(t, testkit.AllocatedBy(func() { got, err = w.q1(p) }), 16*items, "scratch memory included")
	require.NoError(t, err)
	want := w.q1Plainly()
	require.Len(t, got, len(want))
	for i, r := range want {
		g := got[i]
		require.Equal(t, r.key, g.key)
		require.InEpsilonSlice(t, []float64{r.quantity, r.price, r.discounted, r.charge, r.discount, r.all}, []float64{g.quantity, g.price, g.discounted, g.charge, g.discount, g.all}, 1e-11)
	}
	testkit.Yields(t, w.q3Plainly())(w.q3(p))
	revenue, err := w.q6(p)
	require.NoError(t, err)
	require.InEpsilon(t, w.q6Plainly(), revenue, 1e-12)
}
