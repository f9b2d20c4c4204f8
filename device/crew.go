package device

import (
	"runtime"
	"sync/atomic"
)

// A crew runs the threads of one block after another, for one goroutine of a launch.
//
// That goroutine calls the kernel for each thread in a plain loop. Only when a
// thread has to wait does a coroutine take over the loop; the waiting thread is
// then held, and keeps the goroutine that it is on. Exactly one goroutine of a
// crew runs at a time, so a crew needs no locks. Its coroutines last no longer
// than the launch, so they share the caller's state of runtime.LockOSThread.
type crew struct {
	base    int // the global ID of thread 0
	size    int
	next    int // the first thread that has not started; it lags while one that is not held runs
	held    int // threads that have waited or locked, and have not returned
	running *Thread
	ready   queue

	block    *Block
	blockIdx Dim
	gridSize int

	first   Thread    // on the launch's own goroutine
	spares  []*Thread // coroutines between threads
	cells   []*cell
	threads []*Thread // those that are held, by ID
	warps   []warp
	barrier barrier
	polling []*Thread // that wait for something outside the block
	stores  []any     // a *store[T] for each type that threads have exchanged
	yields  int       // since the goroutine last gave up its core
	rounds  int       // of yields

	unwinding  bool // the block has failed, and its threads are being ended
	disbanding bool
	fault      any  // to be raised when the last thread has ended
	exited     bool // whether a thread called runtime.Goexit
	deadlock   *deadlock

	finished atomic.Int64  // blocks
	wake     chan struct{} // ends a stall early
	_        [64]byte
}

// unwind is the panic that ends a thread of a launch that has failed or is cancelled.
type unwind struct{}

func newCrew(b *Block) *crew {
	c := &crew{block: b, size: b.Size(), gridSize: b.Size() * b.GridDim().volume()}
	c.first.crew, c.running = c, &c.first
	return c
}

// runBlock returns when every thread has, or raises the first fault.
func (c *crew) runBlock() {
	if c.unwinding {
		return
	}
	c.base, c.next, c.blockIdx = c.block.id*c.size, 0, c.block.BlockIdx()
	c.runThreads(&c.first)
	c.handOver(&c.first)
	switch {
	case c.exited:
		runtime.Goexit()
	case c.deadlock != nil:
		panic(launchError{c.deadlock.err()})
	case c.fault != nil:
		panic(c.fault)
	case !c.unwinding:
		c.finished.Add(1)
		if c.block.launch.cooperative {
			c.block.launch.residents.wakeAll()
		}
	}
}

// runThreads starts threads on t until none is left or a held one can go on.
func (c *crew) runThreads(t *Thread) {
	returned := false
	defer func() {
		if !returned {
			c.fail(t, recover())
		}
	}()
	c.loop(t, c.block.launch.perThread)
	returned = true
}

// loop keeps its place in a register, and tells the crew only once a thread is held.
func (c *crew) loop(t *Thread, kernel func(*Thread)) {
	for id := c.next; id < c.size; id++ {
		t.id, t.globalID = id, c.base+id
		kernel(t)
		if c.held > 0 {
			c.next = max(c.next, id+1)
			if c.retire(t); c.ready.len() > 0 {
				return
			}
			id = c.next - 1
		}
	}
	c.next = c.size
}

// hold must begin every operation that can make t wait.
func (c *crew) hold(t *Thread) {
	if t.held && !c.unwinding {
		return
	}
	c.holdNew(t)
}

func (c *crew) holdNew(t *Thread) {
	if c.unwinding {
		panic(unwind{})
	}
	if c.threads == nil {
		c.threads = make([]*Thread, c.size)
		c.warps = make([]warp, (c.size+WarpSize-1)/WarpSize)
		c.ready.init(c.size)
	}
	t.held, t.looks, c.threads[t.id], c.next = true, 0, t, t.id+1
	c.warps[t.WarpID()].held |= 1 << t.Lane()
	c.held++
}

func (c *crew) forget(t *Thread) {
	if t.held {
		t.held, c.threads[t.id] = false, nil
		c.warps[t.WarpID()].held &^= 1 << t.Lane()
		c.held--
	}
}

// retire counts a thread that has returned as arrived wherever others wait for it.
func (c *crew) retire(t *Thread) {
	if len(t.locks) > 0 {
		panic(launchError{errAbandoned(t)})
	}
	c.forget(t)
	if !c.unwinding {
		c.completeWarpOperations(t.WarpID())
		c.completeBarrier()
	}
}

// park returns when t has been made ready and its turn has come.
func (c *crew) park(t *Thread) {
	c.handOver(t)
	if c.unwinding {
		c.unwindThread(t)
	}
}

func (c *crew) unwindThread(t *Thread) {
	if c.deadlock != nil {
		c.deadlock.locate(t)
	}
	panic(unwind{})
}

// handOver lets the others run, and returns when one of them hands over to t.
func (c *crew) handOver(t *Thread) {
	if c.ready.len() > 0 {
		c.switchTo(t, c.ready.pop())
	} else {
		c.switchTo(t, c.successor())
	}
}

func (c *crew) switchTo(from, to *Thread) {
	if from != to {
		c.running, from.parkedIn = to, to.parkedIn
		from.parkedIn.swap()
	}
}

// successor returns who runs next when no thread is ready.
func (c *crew) successor() *Thread {
	switch {
	case c.next < c.size:
		return c.spare()
	case c.held == 0:
		return &c.first
	default:
		c.stall()
		return c.ready.pop()
	}
}

// spare returns a coroutine that will start more threads.
func (c *crew) spare() *Thread {
	if last := len(c.spares) - 1; last >= 0 {
		t := c.spares[last]
		c.spares = c.spares[:last]
		return t
	}
	t := &Thread{crew: c}
	t.parkedIn = newCell(func() {
		for !c.disbanding {
			c.runThreads(t)
			c.spares = append(c.spares, t)
			c.handOver(t)
		}
	})
	c.cells = append(c.cells, t.parkedIn)
	return t
}

// fail ends the block because t has panicked, or has called runtime.Goexit if value is nil.
func (c *crew) fail(t *Thread, value any) {
	// For an unwind, whatever stopped the launch reports why.
	if _, stopped := value.(unwind); !c.unwinding && !stopped && value != nil {
		c.fault = c.block.faultOf(value)
	}
	c.forget(t)
	c.unwindBlock()
	t.dropLocks()
	if value == nil {
		// The goroutine cannot be saved, so it waits here for the others to end.
		c.exited = true
		c.handOver(t)
	}
}

// unwindBlock starts no more threads, and makes each held one ready to be unwound.
func (c *crew) unwindBlock() {
	if c.unwinding {
		return
	}
	c.block.launch.residents.failed.Store(true)
	c.unwinding, c.next = true, c.size
	c.ready.clear()
	for _, t := range c.threads {
		if t != nil {
			c.ready.push(t)
		}
	}
}

// disband ends the coroutines. Each one that ends lets another go on, until
// the turn comes back here.
func (c *crew) disband() {
	c.disbanding = true
	defer func() {
		if len(c.cells) > 0 { // iter.Pull has passed a thread's Goexit on to this goroutine
			c.disband()
		}
	}()
	for len(c.cells) > 0 {
		cell := c.cells[0]
		c.cells = c.cells[1:]
		if !cell.ended {
			cell.swap()
		}
	}
}

// A queue is a ring of threads, first in and first out.
type queue struct {
	ring       []*Thread // its length is a power of two
	head, tail int
}

func (q *queue) init(capacity int) {
	size := 1
	for size < capacity {
		size *= 2
	}
	q.ring = make([]*Thread, size)
}

func (q *queue) len() int { return q.tail - q.head }

func (q *queue) clear() { q.head = q.tail }

func (q *queue) push(t *Thread) {
	q.ring[q.tail&(len(q.ring)-1)] = t
	q.tail++
}

func (q *queue) pop() *Thread {
	t := q.ring[q.head&(len(q.ring)-1)]
	q.head++
	return t
}
