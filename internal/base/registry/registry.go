// Package registry finds the compiled forms of a user's function, which generated
// code has entered through package compiled. A function is known by the address of
// its code, which all the method values of one method share.
package registry

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
)

// A Func describes one marked function.
type Func struct {
	Name  string
	Stamp *Stamp
	// Keys, if any, give the order of a comparator.
	Keys []Key
	GPU  GPU
	// Loops returns the generated tile loops, which share the receiver that the closure holds.
	Loops func(raw.Closure) Loops
}

// Loops is a pointer to a generated struct. That holds the receiver, if there is one, and
// has those methods that package callback asks for which suit the function's signature.
type Loops interface{}

// A Key is one field that a comparator orders by.
type Key struct {
	// Field is the path to it, such as "at.x", or "" for the element itself.
	Field string
	// Descending puts the greatest first.
	Descending bool
	// NoNaN says that the comparator is in this order only while the field holds no NaN.
	NoNaN bool
}

var (
	mu     sync.Mutex
	funcs  = map[uintptr]*Func{}
	stamps = map[string]*Stamp{}
	// snapshot is a copy of funcs that is read without the lock, or nil after a change.
	snapshot atomic.Pointer[map[uintptr]*Func]
)

// Add enters the function whose code is that of closure.
func Add(closure raw.Closure, f *Func) {
	mu.Lock()
	defer mu.Unlock()
	funcs[closure.Code()] = f
	snapshot.Store(nil)
}

func entries() map[uintptr]*Func {
	if known := snapshot.Load(); known != nil {
		return *known
	}
	mu.Lock()
	defer mu.Unlock()
	known := maps.Clone(funcs)
	snapshot.Store(&known)
	return known
}

// ErrNotCompiled is the error of a function that has no entry.
var ErrNotCompiled = errors.New("it is not compiled: mark a function or method with //godpp:compile, and run go generate")

// Find returns the entry and the loops of the func f, or why it has none that can be used.
func Find[F any](f F) (*Func, Loops, error) { return find(raw.ClosureOf(f)) }

func find(closure raw.Closure) (*Func, Loops, error) {
	if closure == (raw.Closure{}) {
		return nil, nil, ErrNotCompiled
	}
	f := entries()[closure.Code()]
	if f == nil {
		return nil, nil, ErrNotCompiled
	}
	if err := f.Stamp.check(); err != nil {
		return nil, nil, err
	}
	return f, f.Loops(closure), nil
}
