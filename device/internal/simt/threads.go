package simt

import (
	"runtime"

	"github.com/godpp/godpp/device/internal/fault"
	"github.com/godpp/godpp/device/internal/grid"
)

// A Thread is one thread of a block. It also stands for the goroutine that
// carries it, which takes on one id after another.
type Thread struct {
	id        int
	globalID  int
	scheduler *blockScheduler

	parkedIn *coroutine // where its goroutine is, while another thread runs
	tracked  bool       // whether the scheduler has a record of this id
	polls    uint8      // of a Mutex or Flag, since it last yielded for that reason
	leads    uint32     // if not 0, the lanes for which it is to finish an operation
	waitsIn  syncPoint  // its latest wait
	waitsFor condition  // if that is a wait that another block can end
	locks    lockSet    // that it holds
}

// ID returns the thread's linear index in its block.
func (t *Thread) ID() int { return t.id }

// Index returns the thread's index in its block.
func (t *Thread) Index() grid.Dim { return t.scheduler.block.launch.Block.Point(t.id) }

// GlobalID returns the thread's linear index in the grid.
func (t *Thread) GlobalID() int { return t.globalID }

// Lane returns the thread's index in its warp.
func (t *Thread) Lane() int { return t.id & (grid.WarpSize - 1) }

// WarpID returns the index of the thread's warp in its block.
func (t *Thread) WarpID() int { return t.id / grid.WarpSize }

// Block returns the thread's block.
func (t *Thread) Block() *Block { return t.scheduler.block }

// BlockIdx returns the index of the thread's block.
func (t *Thread) BlockIdx() grid.Dim { return t.scheduler.blockIdx }

// BlockDim returns the size of a block.
func (t *Thread) BlockDim() grid.Dim { return t.scheduler.block.launch.Block }

// GridSize returns the number of threads in the grid.
func (t *Thread) GridSize() int { return t.scheduler.gridSize }

// A blockScheduler runs the threads of one block after another, for one worker.
//
// The worker's goroutine calls the kernel for each thread in a plain loop, and
// keeps no record of a thread that just returns. A thread that may have to wait
// is tracked first. When it does wait it keeps the goroutine that it is on, and
// a coroutine takes over the loop.
//
// Exactly one of these goroutines runs at a time, so the scheduler needs no
// locks. The coroutines last no longer than the launch, so they share the
// caller's state of runtime.LockOSThread.
type blockScheduler struct {
	base    int // the global ID of thread 0
	size    int // threads in a block
	next    int // the first thread that has not started; it is stale while an untracked one runs
	tracked int // threads that have waited or locked, and have not returned
	running *Thread
	ready   queue

	block    *Block
	blockIdx grid.Dim
	gridSize int

	first      Thread    // on the worker's own goroutine
	spares     []*Thread // whose goroutines have no thread to run
	coroutines []*coroutine
	threads    []*Thread // those that are tracked, by ID
	warps      []warp
	barrier    barrier
	polling    []*Thread // that wait for a condition
	exchanges  []any     // an *exchange[T] for each type that threads have exchanged
	yields     int       // since the worker last gave up its core
	rounds     int       // in each of which every ready thread has yielded

	unwinding bool         // whether the launch has stopped, and the block's threads are being ended
	closing   bool         // whether the coroutines are being ended
	fault     *fault.Fault // to be raised when the last thread has ended
	exited    bool         // whether a thread called runtime.Goexit
	deadlock  *deadlock

	sleepIndex int           // its place in gridScheduler.asleep
	wake       chan struct{} // ends a sleep
	_          [64]byte
}

// unwind is the panic that ends a thread of a launch that has failed or is cancelled.
type unwind struct{}

func newBlockScheduler(b *Block) *blockScheduler {
	size := b.launch.Block.Volume()
	s := &blockScheduler{block: b, size: size, gridSize: size * b.launch.Grid.Volume()}
	s.first.scheduler, s.running = s, &s.first
	return s
}

// runBlock returns when every thread has, or raises the first fault.
func (s *blockScheduler) runBlock() {
	if s.unwinding {
		return
	}
	s.base, s.next, s.blockIdx = s.block.id*s.size, 0, s.block.Index()
	s.runThreads(&s.first)
	s.handOver(&s.first)
	switch {
	case s.exited:
		runtime.Goexit()
	case s.deadlock != nil:
		panic(fault.Of(s.deadlock.err()))
	case s.fault != nil:
		panic(s.fault)
	}
}

// runThreads starts threads on t until none is left or a tracked one can go on.
func (s *blockScheduler) runThreads(t *Thread) {
	returned := false
	defer func() {
		if !returned {
			s.fail(t, recover())
		}
	}()
	s.loop(t, s.block.launch.PerThread)
	returned = true
}

// loop keeps the next ID in a register, and stores it only while some thread is tracked.
func (s *blockScheduler) loop(t *Thread, kernel func(*Thread)) {
	for id := s.next; id < s.size; id++ {
		t.id, t.globalID = id, s.base+id
		kernel(t)
		if s.tracked > 0 {
			s.next = max(s.next, id+1)
			if s.retire(t); s.ready.len() > 0 {
				return
			}
			id = s.next - 1
		}
	}
	s.next = s.size
}

// track must begin every operation that can make t wait.
func (s *blockScheduler) track(t *Thread) {
	if t.tracked && !s.unwinding {
		return
	}
	s.trackNew(t)
}

func (s *blockScheduler) trackNew(t *Thread) {
	if s.unwinding {
		panic(unwind{})
	}
	if s.threads == nil {
		s.threads = make([]*Thread, s.size)
		s.warps = make([]warp, (s.size+grid.WarpSize-1)/grid.WarpSize)
		s.ready.init(s.size)
	}
	t.tracked, t.polls, s.threads[t.id], s.next = true, 0, t, t.id+1
	s.warps[t.WarpID()].tracked |= 1 << t.Lane()
	s.tracked++
}

func (s *blockScheduler) untrack(t *Thread) {
	if t.tracked {
		t.tracked, s.threads[t.id] = false, nil
		s.warps[t.WarpID()].tracked &^= 1 << t.Lane()
		s.tracked--
	}
}

// retire counts a thread that has returned as arrived wherever others wait for it.
func (s *blockScheduler) retire(t *Thread) {
	if len(t.locks.list) > 0 {
		panic(fault.Of(errAbandoned(t)))
	}
	s.untrack(t)
	if !s.unwinding {
		s.completeWarpOperations(t.WarpID())
		s.completeBarrier()
	}
}

// park returns when t has been made ready and its turn has come.
func (s *blockScheduler) park(t *Thread) {
	s.handOver(t)
	if s.unwinding {
		s.unwindThread(t)
	}
}

func (s *blockScheduler) unwindThread(t *Thread) {
	if s.deadlock != nil {
		s.deadlock.locate(t)
	}
	panic(unwind{})
}

// handOver lets the others run, and returns when one of them hands over to t.
func (s *blockScheduler) handOver(t *Thread) {
	if s.ready.len() > 0 {
		s.switchTo(t, s.ready.pop())
	} else {
		s.switchTo(t, s.successor())
	}
}

func (s *blockScheduler) switchTo(from, to *Thread) {
	if from != to {
		s.running, from.parkedIn = to, to.parkedIn
		from.parkedIn.swap()
	}
}

// successor returns who runs next when no thread is ready.
func (s *blockScheduler) successor() *Thread {
	switch {
	case s.next < s.size:
		return s.spare()
	case s.tracked == 0:
		return &s.first
	default:
		s.stall()
		return s.ready.pop()
	}
}

// spare returns a coroutine that will start more threads.
func (s *blockScheduler) spare() *Thread {
	if last := len(s.spares) - 1; last >= 0 {
		t := s.spares[last]
		s.spares = s.spares[:last]
		return t
	}
	t := &Thread{scheduler: s}
	t.parkedIn = newCoroutine(func() {
		for !s.closing {
			s.runThreads(t)
			s.spares = append(s.spares, t)
			s.handOver(t)
		}
	})
	s.coroutines = append(s.coroutines, t.parkedIn)
	return t
}

// fail ends the block because t has panicked, or has called runtime.Goexit if value is nil.
func (s *blockScheduler) fail(t *Thread, value any) {
	// For an unwind, whatever stopped the launch reports why.
	if _, stopped := value.(unwind); !s.unwinding && !stopped && value != nil {
		s.fault = s.block.faultOf(value)
	}
	s.untrack(t)
	s.unwindBlock()
	t.dropLocks()
	if value == nil {
		// The goroutine cannot be saved, so it waits here for the others to end.
		s.exited = true
		s.handOver(t)
	}
}

// unwindBlock starts no more threads, and makes each tracked one ready to be unwound.
func (s *blockScheduler) unwindBlock() {
	if s.unwinding {
		return
	}
	s.block.launch.scheduler.failed.Store(true)
	s.unwinding, s.next = true, s.size
	s.ready.clear()
	for _, t := range s.threads {
		if t != nil {
			s.ready.push(t)
		}
	}
}

// stopIfAsked unwinds the running thread's block if the launch is cancelled or has failed.
func (s *blockScheduler) stopIfAsked() {
	if s.block.launch.scheduler.stopped() {
		panic(unwind{})
	}
}

// close ends the coroutines. Each one that ends resumes the goroutine parked in
// it, which ends in turn, until the worker's own is resumed.
func (s *blockScheduler) close() {
	s.closing = true
	defer func() {
		if len(s.coroutines) > 0 { // iter.Pull has passed a thread's Goexit on to this goroutine
			s.close()
		}
	}()
	for len(s.coroutines) > 0 {
		c := s.coroutines[0]
		s.coroutines = s.coroutines[1:]
		if !c.ended {
			c.swap()
		}
	}
}
