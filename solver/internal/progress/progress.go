// Package progress carries a progress callback in a context.
package progress

import "context"

// A Func is told that the public function fn has finished done of total steps in a stage.
type Func func(fn, stage string, done, total int)

type key struct{}

// With returns a context that carries f.
func With(ctx context.Context, f Func) context.Context { return context.WithValue(ctx, key{}, f) }

// From returns the callback in ctx, or nil.
func From(ctx context.Context) Func {
	f, _ := ctx.Value(key{}).(Func)
	return f
}
