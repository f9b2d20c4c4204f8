package kernel

import (
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel/callback"
)

// Runs says where runs of equal keys start.
type Runs[K any] interface {
	// MarkHeads is as the function of that name.
	MarkHeads(heads []bool, keys []K, lo int)
	// Builtin reports whether no callback is involved.
	Builtin() bool
	CannotPanic() bool
}

// EqualRuns is runs by ==.
type EqualRuns[K comparable] struct{}

// MarkHeads implements Runs.
func (EqualRuns[K]) MarkHeads(heads []bool, keys []K, lo int) { MarkHeads(heads, keys, lo) }

// Builtin implements Runs.
func (EqualRuns[K]) Builtin() bool { return true }

// CannotPanic implements Runs.
func (EqualRuns[K]) CannotPanic() bool { return raw.IsPlainComparable[K]() }

// FuncRuns returns the runs of neighbours for which equal is true.
func FuncRuns[K any](equal func(a, b K) bool) Runs[K] { return &funcRuns[K]{callback.Of(equal)} }

// EqualityOf returns the function that runs were made from, or nil if they are by ==.
func EqualityOf[K any](runs Runs[K]) func(a, b K) bool {
	if made, ok := runs.(*funcRuns[K]); ok {
		return made.equal.Plain
	}
	return nil
}

type funcRuns[K any] struct {
	equal callback.Func[func(a, b K) bool]
}

func (r *funcRuns[K]) MarkHeads(heads []bool, keys []K, lo int) {
	if lo == 0 {
		heads[0] = true
		heads, lo = heads[1:], 1
	}
	callback.MarkChanges(r.equal, heads, keys[lo-1:])
}

func (*funcRuns[K]) Builtin() bool { return false }

func (*funcRuns[K]) CannotPanic() bool { return false }

// MarkHeads sets heads[i] to whether keys[lo+i] starts a run of equal keys.
// heads is not empty.
func MarkHeads[K comparable](heads []bool, keys []K, lo int) {
	if lo == 0 {
		heads[0] = true
		heads, lo = heads[1:], 1
	}
	keys = keys[lo-1 : lo+len(heads)]
	done := 0
	if r := routinesOf[K](false); r != nil {
		done = wholeVectors[K](len(heads))
		r.markChanges(heads[:done], keys)
	}
	for done < len(heads) {
		end := min(done+WarmLen, len(heads))
		Warm(keys[done : end+1])
		for ; done < end; done++ {
			heads[done] = keys[done+1] != keys[done]
		}
	}
}
