// Package policy says who runs an algorithm: the caller alone ([Seq]), every
// core ([Par]), or a virtual GPU ([Device]). The answer is the same under each.
// [On] names another device, a stream, or a real GPU, which rounds floats in its own way.
//
// An algorithm is a loop over tiles. [Policy.Run] and [Chain] are the two
// schedules that the library's own algorithms are built on, and they serve as
// well for yours.
package policy

import (
	"context"
	"runtime"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/sched"
)

type kind uint8

const (
	seq kind = iota
	par
	defaultDevice
	onTarget
)

// A Policy is the first argument of every algorithm. It is cheap to copy and
// safe to share. The zero value is [Seq].
type Policy struct {
	kind    kind
	workers int32 // 0 for the default
	place         // of no executor, unless On was given one
	ctx     context.Context
	scratch *Scratch
}

var (
	// Seq runs on the calling goroutine alone, with vector instructions.
	Seq = Policy{kind: seq}
	// Par runs on the caller and on goroutines started for the call, GOMAXPROCS in all.
	Par = Policy{kind: par}
	// Device runs as launches on [device.Default].
	Device = Policy{kind: defaultDevice}
)

// ErrInvalid is wrapped by every error for a bad argument. Such an error comes
// before anything is written, unless a function says otherwise. It is [device.ErrInvalid].
var ErrInvalid = device.ErrInvalid

// A PanicError carries a callback's panic to the caller.
type PanicError = device.PanicError

// A Target is a place to run: a [*device.Device], a [*device.Stream], or a GPU
// or stream of package cuda.
type Target interface {
	sched.Target
}

// On returns the policy that runs on t. If t is nil, every call under it is refused.
func On(t Target) Policy {
	return Policy{kind: onTarget, place: backend.NewPlace(sched.ExecutorOf(t))}
}

// WithContext returns p with a context. Once that is cancelled, a call stops
// within a tile's work and returns the context's error.
func (p Policy) WithContext(ctx context.Context) Policy {
	p.ctx = ctx
	return p
}

// maxWorkers bounds the state that algorithms keep for each worker.
const maxWorkers = 1 << 16

// WithWorkers returns p with a limit on the goroutines that work on one call,
// the caller included. It may exceed GOMAXPROCS, but Seq keeps to one worker
// and a device to its SMs. With n <= 0 the limit is the default.
func (p Policy) WithWorkers(n int) Policy {
	p.workers = int32(min(max(n, 0), maxWorkers))
	return p
}

// WithScratch returns p with temporary memory that the caller holds, or with
// the library's own if s is nil.
func (p Policy) WithScratch(s *Scratch) Policy {
	p.scratch = s
	return p
}

// Sequential returns Seq with p's context and scratch. It is the policy for
// work inside one tile of a call under p.
func (p Policy) Sequential() Policy {
	return Policy{kind: seq, ctx: p.ctx, scratch: p.scratch}
}

// Context returns p's context, or [context.Background] if it has none.
func (p Policy) Context() context.Context {
	if p.ctx == nil {
		return context.Background()
	}
	return p.ctx
}

// Workers returns the most goroutines that a call made now would use. The
// default follows GOMAXPROCS, so to keep state for each worker, first fix the
// number with p.WithWorkers(p.Workers()).
func (p Policy) Workers() int {
	switch target := p.executor(); {
	case target != nil:
		return target.Workers(int(p.workers))
	case p.kind != par:
		return 1
	case p.workers > 0:
		return int(p.workers)
	default:
		return runtime.GOMAXPROCS(0)
	}
}

func (p Policy) target() sched.Executor { return backend.ExecutorAt(p.place) }

func (p Policy) executor() sched.Executor {
	if p.kind == defaultDevice {
		return sched.ExecutorOf(device.Default())
	}
	return p.target()
}

// String returns "seq", "par", "device" or, on a real GPU, "gpu".
func (p Policy) String() string {
	switch {
	case p.kind == seq:
		return "seq"
	case p.kind == par:
		return "par"
	case p.target() != nil:
		return p.target().Name()
	default:
		return "device"
	}
}

// Set makes p the policy named "seq", "par" or "device", and keeps its context,
// worker limit and scratch. With String it makes a *Policy a [flag.Value].
func (p *Policy) Set(name string) error {
	for _, named := range []Policy{{kind: seq}, {kind: par}, {kind: defaultDevice}} {
		if name == named.String() {
			p.kind, p.place = named.kind, place{}
			return nil
		}
	}
	return check.Invalid("policy.Set", "the name is %q, not seq, par or device", name)
}
