// Package sm is a device's streaming multiprocessors: a pool of goroutines that
// start on demand, join the launches that want them, and exit when idle.
package sm

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/internal/exec/sched"
)

// idleTimeout is how long an SM's goroutine waits for work before it exits.
const idleTimeout = 20 * time.Millisecond

// An SM is one multiprocessor.
type SM struct {
	Index  int
	Blocks atomic.Int64 // that it has run

	inbox chan Launch // holds a launch for the goroutine, or nil to make it exit
	alive bool        // whether it has a goroutine; guarded by the pool
	_     [64]byte
}

// A Launch is work that several SMs can share.
type Launch interface {
	// Open reports whether any of the work has yet to start.
	Open() bool
	// Help does some of it, on m's goroutine.
	Help(m *SM)
}

// A Request asks for SMs to help a launch. Once it is given to a pool, the pool's lock guards it.
type Request struct {
	Launch Launch
	Wanted int // SMs that may still join

	queued *list.Element
}

// A Pool assigns SMs to launches.
//
// The goroutine that launches takes the place of an idle SM, so that the launch
// starts without waiting for a core to wake. If none is idle it shares a busy
// SM's index, so that a kernel can always launch another.
type Pool struct {
	sms []SM

	mu         sync.Mutex
	idle       []*SM     // the last is the most recently used
	waiting    list.List // of each *Request that wants more SMs, oldest first
	launches   map[string]*atomic.Int64
	nextShared int // the SM to be shared next
	closed     bool
	leases     int       // that have not been released
	goroutines int       // of SMs
	drained    sync.Cond // leases or goroutines has fallen, or an SM is idle
}

// A Lease is the SM as which a launching goroutine works.
type Lease struct {
	SM     *SM
	shared bool
}

// Init must be called first.
func (p *Pool) Init(sms int) {
	p.sms = make([]SM, sms)
	p.launches = make(map[string]*atomic.Int64)
	p.drained.L = &p.mu
	for i := sms - 1; i >= 0; i-- {
		p.sms[i].Index = i
		p.idle = append(p.idle, &p.sms[i])
	}
}

// At returns the SM whose index is i modulo their number.
func (p *Pool) At(i int) *SM { return &p.sms[i%len(p.sms)] }

// Acquire leases an SM to the caller, unless the pool is closed. If r is not
// nil, it also counts a launch of the given name and does what Invite does.
func (p *Pool) Acquire(name string, r *Request) (lease Lease, open bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return lease, false
	}
	p.leases++
	if len(p.idle) > 0 {
		lease.SM = p.takeIdle()
	} else {
		lease = Lease{SM: &p.sms[p.nextShared], shared: true}
		p.nextShared = (p.nextShared + 1) % len(p.sms)
	}
	if r != nil {
		p.counterLocked(name).Add(1)
		p.inviteLocked(r)
	}
	return lease, true
}

// Release undoes Acquire.
func (p *Pool) Release(lease Lease, r *Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.withdrawLocked(r)
	if !lease.shared {
		p.idle = append(p.idle, lease.SM)
		p.dispatch()
	}
	p.leases--
	p.drained.Broadcast()
}

// Counter returns the count of launches that have the given name.
func (p *Pool) Counter(name string) *atomic.Int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counterLocked(name)
}

func (p *Pool) counterLocked(name string) *atomic.Int64 {
	count := p.launches[name]
	if count == nil {
		count = new(atomic.Int64)
		p.launches[name] = count
	}
	return count
}

// Counts returns the launches by name, and the blocks that each SM has run.
func (p *Pool) Counts() (launches map[string]int64, blocks []int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	launches, blocks = make(map[string]int64, len(p.launches)), make([]int64, len(p.sms))
	for name, count := range p.launches {
		if n := count.Load(); n > 0 {
			launches[name] = n
		}
	}
	for i := range p.sms {
		blocks[i] = p.sms[i].Blocks.Load()
	}
	return launches, blocks
}

// Invite sends SMs to r's launch as they fall idle, until r is withdrawn.
func (p *Pool) Invite(r *Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inviteLocked(r)
}

// No SM is idle while a request waits, so r overtakes none.
func (p *Pool) inviteLocked(r *Request) {
	if r.Wanted > 0 && !p.satisfy(r) {
		r.queued = p.waiting.PushBack(r)
	}
}

// Withdraw undoes Invite.
func (p *Pool) Withdraw(r *Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.withdrawLocked(r)
}

func (p *Pool) withdrawLocked(r *Request) {
	if r != nil && r.queued != nil {
		p.waiting.Remove(r.queued)
		r.queued = nil
	}
}

func (p *Pool) takeIdle() *SM {
	m := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return m
}

// dispatch sends idle SMs to the requests that wait.
func (p *Pool) dispatch() {
	for p.waiting.Len() > 0 {
		r, _ := p.waiting.Front().Value.(*Request)
		if !p.satisfy(r) {
			return
		}
		p.withdrawLocked(r)
	}
}

// satisfy sends idle SMs to r's launch, and reports whether it needs no more.
func (p *Pool) satisfy(r *Request) bool {
	for ; r.Wanted > 0 && r.Launch.Open(); r.Wanted-- {
		if len(p.idle) == 0 {
			return false
		}
		m := p.takeIdle()
		if !m.alive {
			m.alive, m.inbox = true, make(chan Launch, 1)
			p.goroutines++
			go p.serve(m, m.inbox)
		}
		m.inbox <- r.Launch
		sched.Release()
	}
	return true
}

// serve is an SM's goroutine.
func (p *Pool) serve(m *SM, inbox <-chan Launch) {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.goroutines--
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
func (p *Pool) help(m *SM, l Launch) {
	returned := false
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		m.alive = returned
		p.idle = append(p.idle, m)
		p.dispatch()
		p.drained.Broadcast()
	}()
	l.Help(m)
	returned = true
}

// expire reports whether m's goroutine may exit, which it may not if work has just come.
func (p *Pool) expire(m *SM, inbox <-chan Launch) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.alive = len(inbox) > 0
	return !m.alive
}

// Close refuses new leases, and waits until every launch has ended and every SM's goroutine has exited.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for p.leases > 0 || len(p.idle) < len(p.sms) {
		p.drained.Wait()
	}
	for _, m := range p.idle {
		if m.alive {
			m.alive = false
			m.inbox <- nil
		}
	}
	for p.goroutines > 0 {
		p.drained.Wait()
	}
}

// Closed reports whether Close has been called.
func (p *Pool) Closed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.closed
}
