// Package compiled connects the code that cmd/godppgen generates to the algorithms.
// A program needs only [Check]. The rest is for generated code, and docs/compile.md
// says how to have that written.
package compiled

import (
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/base/registry"
)

// Check returns nil if the algorithms will use compiled forms of the function f, and
// otherwise the reason. On a CPU, a function without them runs as a plain callback.
func Check[F any](f F) error {
	if t := reflect.TypeFor[F](); t.Kind() != reflect.Func {
		return fmt.Errorf("compiled.Check: f has type %v, which is no function", t)
	}
	if _, _, err := registry.Find(f); err != nil {
		return fmt.Errorf("compiled.Check: %w", err)
	}
	return nil
}

type (
	// An Origin says what one generated file was made from.
	Origin registry.Origin
	// A Key is one field that a comparator orders by.
	Key registry.Key
	// GPU is a function's form for a real GPU.
	GPU registry.GPU
	// A Site is a place where that form can panic.
	Site = registry.Site
	// A Limit is the index at which a generated loop stops early. Other goroutines lower it.
	Limit = atomic.Int64
)

// Forms is what the generator made of a function, besides its loops.
type Forms struct {
	Name string
	Keys []Key
	GPU  GPU
}

// A File is one generated file.
type File struct{ stamp *registry.Stamp }

// NewFile announces a generated file. Its functions are used only while their source is as o says.
func NewFile(o Origin) File { return File{registry.NewStamp(registry.Origin(o))} }

// Register enters the function that bind returns. L has the tile loops as its methods, and for a
// method, the receiver as its only field.
func Register[L, F any](file File, bind func(*L) F, forms Forms) {
	entry := &registry.Func{
		Name:  forms.Name,
		Stamp: file.stamp,
		GPU:   registry.GPU(forms.GPU),
		Loops: func(c raw.Closure) registry.Loops { return raw.Receiver[L](c) },
	}
	for _, key := range forms.Keys {
		entry.Keys = append(entry.Keys, registry.Key(key))
	}
	registry.Add(raw.ClosureOf(bind(new(L))), entry)
}

// Layout returns a hash of what T is made of.
func Layout[T any]() string { return registry.Hash([]byte(registry.Layout(reflect.TypeFor[T]()))) }
