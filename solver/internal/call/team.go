package call

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/exec/sched"
	"github.com/godpp/godpp/policy"
)

// A team is the workers of one launch, which stay for many loops. Member 0 leads:
// it runs the algorithm, posts the loops, and never waits for a member that has
// not joined one.
type team struct {
	size                   int
	background, foreground atomic.Pointer[loop]
	disbanded              atomic.Bool
	gate                   sched.Gate
}

type loop struct {
	*sched.Run
	do func(member, ticket int)
}

func (l *loop) open() bool { return l != nil && l.Open() }

// Team calls f with a call whose loops start in about a microsecond, because its
// workers wait for them. f costs about as much as a product of the given sizes.
// It allocates.
func (c *Call) Team(m, n, k int, f func(*Call)) {
	if c.Err() != nil {
		return
	}
	leader := *c // so that c stays off the heap
	defer func() { c.Fail(leader.err) }()
	if c.team != nil || !c.Parallel(m, n, k) {
		f(&leader)
		return
	}
	t := &team{size: int(min(float64(c.Workers()), 1+work(m, n, k)/minParallelWork))}
	leader.team = t
	c.Fail(c.policy.Run(policy.Job{Name: c.name, N: t.size, TileSize: 1}, func(member policy.Tile) {
		if member.Index > 0 {
			t.serve(member.Index)
			return
		}
		defer t.gate.Wake()
		defer t.disbanded.Store(true)
		f(&leader)
	}))
}

// serve takes the background first. Its tiles are large and touch little that the leader does.
func (t *team) serve(member int) {
	for {
		var l *loop
		t.gate.Await(func() bool {
			if l = t.background.Load(); !l.open() {
				l = t.foreground.Load()
			}
			return l.open() || t.disbanded.Load()
		})
		if t.disbanded.Load() {
			return
		}
		l.Help(func(ticket, _ int) { l.do(member, ticket) })
	}
}

func (c *Call) post(slot *atomic.Pointer[loop], tickets int, do func(member, ticket int)) *loop {
	l := &loop{sched.NewRun(c.policy.Context(), tickets), do}
	slot.Store(l)
	c.team.gate.Wake()
	return l
}

func (c *Call) join(l *loop) {
	fault, err := l.Lead(func(ticket, _ int) { l.do(0, ticket) })
	if fault != nil {
		panic(&policy.PanicError{Value: fault.Value, Stack: fault.Stack})
	}
	c.Fail(err)
}

// share runs n tiles on the team. Each member starts with the same part of every
// loop, so a matrix that is read again and again stays in the members' caches.
func (c *Call) share(n int, tile func(i int)) {
	taken, size := make([]atomic.Bool, n), c.team.size
	c.join(c.post(&c.team.foreground, n, func(member, _ int) {
		i := member * n / size
		for taken[i].Load() || taken[i].Swap(true) {
			i = (i + 1) % n
		}
		tile(i)
	}))
}

// Overlap runs first on the caller while the rest of its team starts on n tiles, in
// order, and then joins them. Members that run out of tiles help with the loops
// of first, which must call no user code. It allocates.
func (c *Call) Overlap(first func(), n int, tile func(c *Call, i int)) {
	serial := c.Serial()
	do := func(_, i int) {
		own := serial
		tile(&own, i)
	}
	if c.team == nil {
		first()
		c.Each(n, 1, func(_ *Call, i, _ int) { do(0, i) })
		return
	}
	defer c.join(c.post(&c.team.background, n, do))
	first()
}
