package conformance

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/sort"
	"github.com/godpp/godpp/vector"
)

// markedForGPU returns the functions that docs/names.md marks with †.
func markedForGPU(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../../docs/names.md")
	require.NoError(t, err)
	marked := map[string]bool{}
	for _, match := range regexp.MustCompile("`(\\w+\\.\\w+)`(†?)").FindAllStringSubmatch(string(page), -1) {
		name, is := match[1], match[2] != ""
		if was, seen := marked[name]; seen {
			assert.Equal(t, was, is, "%s has a † in some places only", name)
		}
		marked[name] = is
	}
	return marked
}

// A tripwire refuses tiles as a GPU does, and panics with itself when a call reaches for the card.
type tripwire struct{}

func (tripwire) Name() string { return "gpu" }

func (tripwire) Workers(int) int { return 1 }

func (tripwire) Execute(sched.Work) error { return errors.ErrUnsupported }

func (w tripwire) Begin(context.Context, string) backend.Backend { panic(w) }

func TestMarkedAlgorithmsReachForTheGPU(t *testing.T) {
	p, marked := policy.On(sched.NewHandle(tripwire{})), markedForGPU(t)
	for _, n := range []int{0, 3, 1000} {
		for name, call := range everyCall(n) {
			var err error
			reached := panicOf(func() { err = call(p) }) == tripwire{}
			assert.Equal(t, marked[name], reached, "%s on %d elements", name, n)
			if !reached {
				assert.ErrorIs(t, err, errors.ErrUnsupported, "%s on %d elements", name, n)
			}
		}
	}
}

func TestWhatAGPURefusesIsListed(t *testing.T) {
	page, err := os.ReadFile("../../docs/gpu.md")
	require.NoError(t, err)
	_, table, found := strings.Cut(string(page), "| refused | why |")
	require.True(t, found)
	table, _, _ = strings.Cut(table, "\n\n")
	marked := markedForGPU(t)
	for name := range everyCall(0) {
		assert.NotEqual(t, marked[name], strings.Contains(table, "`"+name+"`"), "%s needs either a † in names.md, or a place among the refused in gpu.md", name)
	}
}

func openGPU(t *testing.T) *cuda.GPU {
	g, err := cuda.Open(0)
	if errors.Is(err, cuda.ErrNoGPU) && os.Getenv("GODPP_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { _ = g.Close() })
	return g
}

// probedData is newData with compiled callbacks.
func probedData(n int) *data {
	d := newData(n)
	d.probe.seen = make([]int32, n)
	return d
}

// moveTo makes every slice resident, until free is called.
func (d *data) moveTo(t *testing.T, p policy.Policy) (free func()) {
	frees := []func(){move(t, p, &d.flags), move(t, p, &d.marks), move(t, p, &d.floats), move(t, p, &d.zeros), move(t, p, &d.probe.seen)}
	for _, field := range d.fields() {
		frees = append(frees, move(t, p, field))
	}
	d.home = p
	return func() {
		for _, free := range frees {
			free()
		}
	}
}

func move[T any](t *testing.T, p policy.Policy, xs *[]T) (free func()) {
	moved, err := vector.Alloc[T](p, len(*xs))
	require.NoError(t, err)
	require.NoError(t, vector.Copy(p, moved, *xs))
	*xs = moved
	return func() { require.NoError(t, vector.Free(p, moved)) }
}

func fetched[T any](t *testing.T, p policy.Policy, xs []T) []T {
	copied := make([]T, len(xs))
	require.NoError(t, vector.Copy(p, copied, xs))
	return copied
}

// outcome makes the named call, and returns all that it could have changed.
func (d *data) outcome(t *testing.T, p policy.Policy, name string) (exact [][]int32, marks []bool, floats []float32) {
	calls, hook := d.everyCall(func() {}), func() {}
	if callbacks, found := strings.CutSuffix(name, " by a callback"); found {
		assert.NoError(t, d.callbackCalls()[callbacks](p, hook), name)
	} else {
		assert.NoError(t, calls[name](p), name)
	}
	if name == "sort.Partial" { // the rest is in no order
		require.NoError(t, sort.Keys(p, d.dst[d.n/50:]))
	}
	for _, column := range append(d.columns(), d.probe.seen, d.results[0].slice, d.results[1].slice) {
		exact = append(exact, fetched(t, p, column))
	}
	numbers := raw.Slice[int32]([]int64{d.results[0].number, d.results[1].number})
	return append(exact, numbers), fetched(t, p, d.marks), fetched(t, p, d.floats)
}

func TestAGPUGivesTheResultsOfACPU(t *testing.T) {
	p, builtins := policy.On(openGPU(t)), builtinCalls(0)
	var names []string
	for name, runs := range markedForGPU(t) {
		if _, hasCallback := callbackCalls(0)[name]; runs && hasCallback && builtins[name] != nil {
			names = append(names, name+" by a callback")
		}
		if runs && everyCall(0)[name] != nil {
			names = append(names, name)
		}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, n := range []int{0, 1, 1000, 70_000} {
				want, wantMarks, wantFloats := probedData(n).outcome(t, policy.Seq, name)
				for _, resident := range []bool{false, true} {
					d := probedData(n)
					if resident {
						defer d.moveTo(t, p)()
					}
					got, marks, floats := d.outcome(t, p, name)
					for i := range want {
						require.True(t, slices.Equal(want[i], got[i]), "column %d of %d elements, resident: %t", i, n, resident)
					}
					require.True(t, slices.Equal(wantMarks, marks))
					require.True(t, slices.EqualFunc(wantFloats, floats, func(a, b float32) bool { return max(a-b, b-a) < 1e-6 }))
				}
			}
		})
	}
}

func TestEveryAlgorithmRunsOnAGPUOrRefuses(t *testing.T) {
	g := openGPU(t)
	p, marked := policy.On(g), markedForGPU(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, call := range callbackCalls(9) {
		if err := call(p, func() {}); assert.ErrorIs(t, err, errors.ErrUnsupported, name) && marked[name] {
			assert.ErrorContains(t, err, "//godpp:compile", name)
		}
	}
	for _, n := range []int{0, 1, 1000} {
		for name, call := range probedData(n).everyCall(func() {}) {
			if err := call(p); marked[name] {
				assert.NoError(t, err, name)
				assert.ErrorIs(t, call(p.WithContext(cancelled)), context.Canceled, name)
			} else if assert.ErrorIs(t, err, errors.ErrUnsupported, name) {
				assert.ErrorContains(t, err, name)
			}
		}
	}
	require.NoError(t, g.Close())
	for name, call := range everyCall(1000) {
		if marked[name] {
			testkit.Invalid(t, call(p), name, "closed")
		}
	}
}
