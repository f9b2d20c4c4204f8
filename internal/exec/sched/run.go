package sched

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// A Fault is a panic that a ticket raised.
type Fault struct {
	Value  any
	Stack  []byte
	Ticket int
}

// goexit is the fault of a ticket that called runtime.Goexit.
var goexit = new(Fault)

// A Run is one pass over the tickets 0 to n-1.
type Run struct {
	ctx     context.Context
	tickets int64
	fault   atomic.Pointer[Fault]
	joined  atomic.Int32 // helpers so far, which numbers them
	helping atomic.Int32 // helpers that may hold a ticket
	left    Gate

	_    [64]byte // every worker writes next: keep it off the line that they read
	next atomic.Int64
	_    [56]byte
}

// NewRun returns a run that hands out no more tickets once ctx, which may be nil, is done.
func NewRun(ctx context.Context, tickets int) *Run {
	return &Run{ctx: ctx, tickets: int64(tickets)}
}

// Open reports whether tickets are still being handed out.
func (r *Run) Open() bool {
	return r.next.Load() < r.tickets
}

// Stop hands out no more tickets.
func (r *Run) Stop() {
	r.next.Store(r.tickets)
}

// Lead works through tickets as worker 0, and returns the first panic or the
// context's error once no helper holds a ticket. If a ticket called
// runtime.Goexit, so does Lead.
func (r *Run) Lead(do func(ticket, worker int)) (*Fault, error) {
	func() {
		defer r.left.Await(func() bool { return r.helping.Load() == 0 })
		r.work(0, do)
	}()
	fault := r.fault.Load()
	if fault == goexit {
		runtime.Goexit()
	}
	if fault != nil {
		return fault, nil
	}
	return nil, Err(r.ctx)
}

// Help works through tickets under the next free worker number. If a ticket calls
// runtime.Goexit, Help does not return.
func (r *Run) Help(do func(ticket, worker int)) {
	r.helping.Add(1)
	defer func() {
		r.helping.Add(-1)
		r.left.Wake()
	}()
	if r.Open() { // if not, Lead may have returned, and the context is no longer the run's to ask
		r.work(int(r.joined.Add(1)), do)
	}
}

// Fork starts up to the given number of helpers. They start each other, as a
// tree, so the caller pays for only one and a short run starts few.
func (r *Run) Fork(helpers int, do func(ticket, worker int)) {
	if helpers <= 0 || !r.Open() {
		return
	}
	go func() {
		r.Fork(helpers/2, do)
		r.Fork((helpers-1)/2, do)
		r.Help(do)
	}()
	Release()
}

// Release lets another core take the goroutine that the caller has just started
// or woken. The runtime keeps the latest one for the caller's own core, and a thief
// first sleeps for 50 µs or more; an empty goroutine takes that place instead.
func Release() { go func() {}() }

func (r *Run) work(worker int, do func(ticket, worker int)) {
	var ticket int64
	returned := false
	defer func() {
		if !returned {
			r.fail(recover(), int(ticket))
		}
	}()
	for {
		if Err(r.ctx) != nil {
			r.Stop()
		}
		if ticket = r.next.Add(1) - 1; ticket >= r.tickets {
			break
		}
		do(int(ticket), worker)
	}
	returned = true
}

func (r *Run) fail(value any, ticket int) {
	r.Stop()
	switch value.(type) {
	case nil:
		r.fault.CompareAndSwap(nil, goexit)
	case brokenChain: // the ticket that broke the chain reports why
	default:
		r.fault.CompareAndSwap(nil, &Fault{Value: value, Stack: debug.Stack(), Ticket: ticket})
	}
}

// Err returns the error of a context that may be nil.
func Err(ctx context.Context) error {
	if ctx == nil {
		return nil
	}
	return ctx.Err()
}
