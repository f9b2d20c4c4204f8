package cuda

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

// A run is some calls on n elements under one policy, and what came of them.
type run struct {
	*testing.T
	p policy.Policy
	n int
	// residents says by its bits, in turn, which slices are put on the card.
	residents, turn uint
	frees           []func()
	results         []outcome
}

// An outcome is a result on the host.
type outcome struct {
	name  string
	value any
	// differs describes how another value differs from it, or returns "".
	differs func(other any) string
}

// put returns a copy of xs, which may be resident. It may not be aligned.
func put[T any](r *run, xs []T) []T {
	if r.turn++; r.residents>>(r.turn%3)&1 == 0 {
		return append(make([]T, 0, len(xs)), xs...)
	}
	whole, err := vector.Alloc[T](r.p, len(xs)+1)
	require.NoError(r, err)
	r.frees = append(r.frees, func() { require.NoError(r, vector.Free(r.p, whole)) })
	placed := whole[r.turn&1:][:len(xs):len(xs)]
	require.NoError(r, vector.Copy(r.p, placed, xs))
	return placed
}

func room[T any](r *run, n int) []T { return put(r, make([]T, n)) }

// wrote notes the elements of xs.
func wrote[T comparable](r *run, name string, xs []T) {
	got := make([]T, len(xs))
	require.NoError(r, vector.Copy(r.p, got, xs))
	note(r, name, got)
}

func note[T comparable](r *run, name string, got []T) {
	r.results = append(r.results, outcome{name, got, func(other any) string {
		want := other.([]T)
		for i := range min(len(got), len(want)) {
			if got[i] != want[i] && fmt.Sprint(got[i]) != fmt.Sprint(want[i]) { // a NaN is as expected
				return fmt.Sprintf("element %d is %v, not %v", i, got[i], want[i])
			}
		}
		if len(got) != len(want) {
			return fmt.Sprintf("%d elements, not %d", len(got), len(want))
		}
		return ""
	}})
}

// gave returns a function that notes a call's results, of which the last is its error.
func (r *run) gave(name string) func(results ...any) {
	return func(results ...any) {
		assert.Nil(r, results[len(results)-1], name)
		note(r, name, []string{fmt.Sprint(results...)})
	}
}

// filled notes a call that writes dst.
func filled[T comparable](r *run, name string, dst []T, err error) {
	require.NoError(r, err, name)
	wrote(r, name, dst)
}

// kept returns a function that notes a result of unknown length.
func kept[T comparable](r *run, name string) func([]T, error) {
	return func(xs []T, err error) { filled(r, name, xs, err) }
}

func keptPairs[K, V comparable](r *run, name string) func([]K, []V, error) {
	return func(keys []K, vals []V, err error) {
		filled(r, name+"'s keys", keys, err)
		wrote(r, name+"'s values", vals)
	}
}

func (r *run) do(calls func(*run)) []outcome {
	calls(r)
	for _, free := range r.frees {
		free()
	}
	return r.results
}
