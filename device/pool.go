package device

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/internal/exec/sched"
)

// idleTimeout is how long an SM's goroutine waits for work before it exits.
const idleTimeout = 20 * time.Millisecond

// An sm is one multiprocessor.
type sm struct {
	index  int
	blocks atomic.Int64
	inbox  chan *launch // holds a launch for the goroutine, or nil to make it exit
	alive  bool         // whether it has a goroutine; guarded by the pool
	_      [64]byte
}

// A pool assigns launches to SMs.
//
// The goroutine that launches takes the place of an idle SM, so that the launch
// starts without waiting for a core to wake. If none is idle it shares a busy
// SM's index, so that a kernel can always launch another.
type pool struct {
	sms []sm

	mu       sync.Mutex
	idle     []*sm     // the last is the most recently used
	waiting  []*launch // that want more SMs, oldest first
	launches map[string]*atomic.Int64
	turn     int // the next SM to be shared
	closed   bool
	running  int       // launches in flight
	workers  int       // live goroutines
	drained  sync.Cond // running or workers has fallen
}

// A seat is the SM as which a launching goroutine works.
type seat struct {
	sm     *sm
	shared bool
}

func (p *pool) init(sms int) {
	p.sms = make([]sm, sms)
	p.launches = make(map[string]*atomic.Int64)
	p.drained.L = &p.mu
	for i := sms - 1; i >= 0; i-- {
		p.sms[i].index = i
		p.idle = append(p.idle, &p.sms[i])
	}
}

// admit seats the caller and sends idle SMs to l, unless the pool is closed.
// With a nil l it only seats the caller.
func (p *pool) admit(l *launch) (s seat, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return s, false
	}
	p.running++
	if len(p.idle) > 0 {
		s.sm = p.takeIdle()
	} else {
		s = seat{sm: &p.sms[p.turn], shared: true}
		p.turn = (p.turn + 1) % len(p.sms)
	}
	if l != nil {
		p.counterLocked(l.shape.Name).Add(1)
		p.inviteLocked(l)
	}
	return s, true
}

// counter returns the count of launches that have the given name.
func (p *pool) counter(name string) *atomic.Int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counterLocked(name)
}

func (p *pool) counterLocked(name string) *atomic.Int64 {
	count := p.launches[name]
	if count == nil {
		count = new(atomic.Int64)
		p.launches[name] = count
	}
	return count
}

// invite sends SMs to l as they fall idle, until it is withdrawn.
func (p *pool) invite(l *launch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inviteLocked(l)
}

func (p *pool) inviteLocked(l *launch) {
	if l.wanted > 0 {
		p.waiting = append(p.waiting, l)
		p.dispatch()
	}
}

func (p *pool) withdraw(l *launch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.withdrawLocked(l)
}

func (p *pool) withdrawLocked(l *launch) {
	p.waiting = slices.DeleteFunc(p.waiting, func(w *launch) bool { return w == l })
}

// retire ends a launch that admit began.
func (p *pool) retire(l *launch, s seat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.withdrawLocked(l)
	if !s.shared {
		p.idle = append(p.idle, s.sm)
		p.dispatch()
	}
	p.running--
	p.drained.Broadcast()
}

func (p *pool) takeIdle() *sm {
	m := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return m
}

// dispatch sends idle SMs to the launches that want them.
func (p *pool) dispatch() {
	for len(p.waiting) > 0 && len(p.idle) > 0 {
		l := p.waiting[0]
		if l.wanted == 0 || !l.run.Open() {
			p.waiting = slices.Delete(p.waiting, 0, 1)
			continue
		}
		l.wanted--
		m := p.takeIdle()
		if !m.alive {
			m.alive, m.inbox = true, make(chan *launch, 1)
			p.workers++
			go p.serve(m, m.inbox)
		}
		m.inbox <- l
		sched.Release()
	}
}

// serve is an SM's goroutine.
func (p *pool) serve(m *sm, inbox <-chan *launch) {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.workers--
		p.drained.Broadcast()
	}()
	timer := time.NewTimer(idleTimeout)
	defer timer.Stop()
	for {
		select {
		case l := <-inbox:
			if l == nil {
				return
			}
			p.help(m, l)
			timer.Reset(idleTimeout)
		case <-timer.C:
			if p.expire(m, inbox) {
				return
			}
		}
	}
}

// help runs blocks of l, then makes m idle, even if a kernel ends the goroutine.
func (p *pool) help(m *sm, l *launch) {
	returned := false
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		m.alive = returned
		p.idle = append(p.idle, m)
		p.dispatch()
		p.drained.Broadcast()
	}()
	l.help(l.join(new(Block), m))
	returned = true
}

// expire reports whether m's goroutine may exit, which it may not if work has just come.
func (p *pool) expire(m *sm, inbox <-chan *launch) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.alive = len(inbox) > 0
	return !m.alive
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for p.running > 0 || len(p.idle) < len(p.sms) {
		p.drained.Wait()
	}
	for _, m := range p.idle {
		if m.alive {
			m.alive = false
			m.inbox <- nil
		}
	}
	for p.workers > 0 {
		p.drained.Wait()
	}
}

func (p *pool) isClosed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}
