package conformance

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/resident"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

// pretendResident has the library take s for memory on a GPU, until restore is called.
func pretendResident[T any](s []T) (restore func()) {
	start := raw.Address(s)
	resident.Add(resident.Block{Start: start, End: start + uintptr(len(s)*raw.SizeOf[T]()), Owner: "a GPU"})
	return func() { resident.Free(start) }
}

// A call may accept a resident column only if it neither reads nor writes it. It has
// then done what it does when the column holds something else.
func TestCPUPoliciesRefuseResidentMemory(t *testing.T) {
	const n = 40
	for name := range everyCall(n) {
		for column := range newData(n).columns() {
			d, other := newData(n), newData(n)
			before := slices.Clone(d.columns()[column])
			restore := pretendResident(d.columns()[column])
			err := d.everyCall(func() {})[name](policy.Seq)
			restore()
			if err != nil {
				testkit.Invalid(t, err, name, "memory on a GPU")
				if !slices.Equal(d.dst, d.src) { // which the table itself does before a sort
					assert.Equal(t, newData(n).columns(), d.columns(), "%s wrote before it refused", name)
				}
				continue
			}
			if slices.Equal(d.columns()[column], d.src) {
				continue // the table may have passed a copy
			}
			assert.Equal(t, before, d.columns()[column], "%s wrote to column %d", name, column)
			slices.Reverse(other.columns()[column])
			require.NoError(t, other.everyCall(func() {})[name](policy.Seq), name)
			slices.Reverse(other.columns()[column])
			assert.Equal(t, []any{d.columns(), d.results}, []any{other.columns(), other.results}, "%s read column %d", name, column)
		}
	}
}

func TestCPUPoliciesRefuseAResidentReceiver(t *testing.T) {
	d, marked := probedData(40), markedForGPU(t)
	defer pretendResident(d.probe.seen)()
	for name, call := range d.callbackCalls() {
		if marked[name] { // the table has no compiled callback for the others
			t.Run(name, func(t *testing.T) {
				testkit.Invalid(t, call(policy.Seq, func() {}), name, "receiver", "memory on a GPU")
			})
		}
	}
}
