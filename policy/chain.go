package policy

import (
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

// Chain is [Policy.Run] for tiles that need a state from all the tiles before
// them, such as a running sum or an output position. It takes one pass, by
// decoupled look-back, and returns the state after the last tile.
//
// The state before tile 0 is first. join extends a state by one tile's
// aggregate; it is always applied from left to right, and may be applied more
// than once to the same operands. Each call of f must call [Link.LookBack] or
// [Link.Publish], once.
func Chain[S any](p Policy, job Job, first S, join func(state, aggregate S) S, f func(Tile, Link[S])) (last S, err error) {
	if job.Name == "" {
		job.Name = "policy.Chain"
	}
	name := job.Name
	if err := check.First(check.NotNil(name, "join", join == nil), check.NotNil(name, "f", f == nil)); err != nil {
		return last, err
	}
	slots := Borrow[sched.Slot[S]](p, job.Tiles())
	defer slots.Return()
	clear(slots.Data)
	chain := sched.NewChain(slots.Data, first, join)

	err = p.Run(job, func(t Tile) {
		defer chain.Leave(t.Index)
		f(t, Link[S]{chain, t.Index})
		if !chain.Published(t.Index) {
			panic(fmt.Sprintf("%s: tile %d called neither LookBack nor Publish", name, t.Index))
		}
	})
	if err == nil {
		last, _ = chain.Peek(len(slots.Data))
	}
	return last, err
}

// A Link is one tile's place in a [Chain].
type Link[S any] struct {
	chain *sched.Chain[S]
	tile  int
}

// LookBack publishes the aggregate of this tile alone, and returns the state
// before the tile. By then every earlier tile has published, so it has finished
// whatever it did first: an algorithm that works in place reads, looks back,
// and only then writes.
func (l Link[S]) LookBack(aggregate S) S { return l.chain.LookBack(l.tile, aggregate) }

// Peek returns the state before the tile if that is known already, as it always
// is with one worker. The tile can then skip its aggregate, and call Publish.
func (l Link[S]) Peek() (state S, known bool) { return l.chain.Peek(l.tile) }

// Publish sets the state after the tile.
func (l Link[S]) Publish(state S) { l.chain.Publish(l.tile, state) }
