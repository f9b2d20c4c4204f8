package conformance

import (
	"context"
	"errors"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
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

func TestEveryAlgorithmRunsOnAGPUOrRefuses(t *testing.T) {
	g, err := cuda.Open(0)
	if errors.Is(err, cuda.ErrNoGPU) && os.Getenv("GODPP_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	p, marked := policy.On(g), markedForGPU(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{0, 1, 1000, 70_000} {
		for name, call := range everyCall(n) {
			if err := call(p); marked[name] && errors.Is(err, errors.ErrUnsupported) { // the table's callbacks are not compiled
				assert.ErrorContains(t, err, "//godpp:compile", name)
			} else if marked[name] {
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
