package simt

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/internal/exec/sched"
)

// monitorTick is how often the monitor checks for what sends no signal: a
// cancelled context, the end of another block, or another launch's unlock.
const monitorTick = time.Millisecond

// A gridScheduler coordinates the workers of a launch whose kernel runs once a
// thread. A worker whose block has stalled sleeps here. Another is started in
// its place, up to the blocks that a GPU would have resident, and if all of them
// sleep with nothing left to wake them, that is a deadlock.
//
// The first sleeper in the list is the monitor. It alone wakes on a timer or
// when a lock changes, and it wakes those of the others that can continue. So
// an idle sleeper costs nothing, however many there are.
type gridScheduler struct {
	launch   *launch
	width    int // workers that should be awake
	tickets  int
	failed   atomic.Bool
	sleepers atomic.Int32 // len(asleep)
	rounds   atomic.Int64 // of the grid's barrier that are complete

	mu        sync.Mutex
	workers   int               // that have ever joined
	asleep    []*blockScheduler // none of which changes while it is listed
	arrived   int               // blocks at the grid's barrier
	lastSleep time.Time         // when a worker last fell asleep

	finished atomic.Int64 // tickets; a cooperative launch has one for each block
}

func (g *gridScheduler) addWorker() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.workers++
}

// endTicket counts a ticket whose blocks have all returned, or else stops the launch.
func (g *gridScheduler) endTicket(complete bool) {
	if !complete {
		g.failed.Store(true)
		return
	}
	g.finished.Add(1)
	if g.launch.Cooperative { // the grid's barrier may have been waiting only for this block
		g.notify()
	}
}

func (g *gridScheduler) unfinished() int { return g.tickets - int(g.finished.Load()) }

// stopped reports whether the launch has failed or is cancelled.
func (g *gridScheduler) stopped() bool {
	return g.failed.Load() || sched.Err(g.launch.Context) != nil
}

// needsWorkers reports whether the grid's barrier needs blocks that have not started.
func (g *gridScheduler) needsWorkers() bool { return g.launch.Cooperative && g.launch.run.Open() }

// notify must follow a change that may let a sleeper continue.
func (g *gridScheduler) notify() {
	if g.sleepers.Load() > 0 {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.wakeMonitor()
	}
}

// arrive counts a block at the grid's barrier, and returns the round that it waits for.
func (g *gridScheduler) arrive() (round int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.arrived++
	round = g.rounds.Load() + 1
	g.completeRound()
	return round
}

// helpSpinner starts a worker beside one whose threads keep yielding, if they
// have the right to wait for a block that has not started.
func (g *gridScheduler) helpSpinner() {
	if l := g.launch; l.run.Open() && l.Grid.Volume() <= l.MaxResident {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.startWorker()
	}
}

// sleep returns nil when s may be able to continue or the launch has stopped, or else the deadlock.
func (g *gridScheduler) sleep(s *blockScheduler) *deadlock {
	if s.wake == nil {
		s.wake = make(chan struct{}, 1)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addSleeper(s)
	defer g.removeSleeper(s)
	for {
		g.completeRound()
		if g.stopped() || s.canContinue() {
			return nil
		}
		if g.workers-len(g.asleep) < g.width {
			g.startWorker()
		}
		var tick <-chan time.Time
		if s.sleepIndex == 0 {
			// The blocks that are awake can set flags until allAsleep has seen that there are none.
			if allAsleep := g.allAsleep(); !g.wakeRunnable() && allAsleep && !g.mayBeUnlocked() {
				g.failed.Store(true)
				return newDeadlock(s, g.asleep)
			}
			tick = time.After(monitorTick)
		}
		g.mu.Unlock()
		select {
		case <-s.wake:
		case <-tick:
		}
		g.mu.Lock()
	}
}

// The methods below need g.mu.

func (g *gridScheduler) addSleeper(s *blockScheduler) {
	s.sleepIndex, g.asleep = len(g.asleep), append(g.asleep, s)
	g.sleepers.Add(1)
	g.lastSleep = time.Now()
}

func (g *gridScheduler) removeSleeper(s *blockScheduler) {
	last := g.asleep[len(g.asleep)-1]
	g.asleep[s.sleepIndex], last.sleepIndex = last, s.sleepIndex
	g.asleep = g.asleep[:len(g.asleep)-1]
	g.sleepers.Add(-1)
	if s.sleepIndex == 0 {
		g.wakeMonitor()
	}
}

func (s *blockScheduler) wakeUp() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (g *gridScheduler) wakeMonitor() {
	if len(g.asleep) > 0 {
		g.asleep[0].wakeUp()
	}
}

// wakeRunnable wakes the sleepers that can continue, and reports whether there are any.
func (g *gridScheduler) wakeRunnable() (woken bool) {
	g.completeRound()
	for _, s := range g.asleep {
		if s.canContinue() {
			s.wakeUp()
			woken = true
		}
	}
	return woken
}

// completeRound opens the grid's barrier if every block has arrived or has ended.
func (g *gridScheduler) completeRound() {
	if g.arrived > 0 && g.arrived == g.unfinished() {
		g.arrived = 0
		g.rounds.Add(1)
		for _, s := range g.asleep {
			s.wakeUp()
		}
	}
}

func (g *gridScheduler) startWorker() {
	if l := g.launch; l.run.Open() && g.workers < l.MaxResident {
		b := new(Block)
		b.attach(l, l.Device.Pool.At(g.workers))
		g.workers++
		go l.work(b)
	}
}

// allAsleep reports whether every block that has started and not ended is asleep.
func (g *gridScheduler) allAsleep() bool {
	if g.launch.run.Open() {
		return len(g.asleep) == g.workers
	}
	// Workers leave once the tickets run out, but each sleeper holds one that is unfinished.
	return len(g.asleep) == g.unfinished()
}

// mayBeUnlocked reports whether a sleeper waits for a mutex that another launch
// has just released, or holds and may yet release before the watchdog's time is up.
func (g *gridScheduler) mayBeUnlocked() bool {
	for _, s := range g.asleep {
		for _, t := range s.polling {
			if t.waitsFor.mutex == nil {
				continue
			}
			if holder := t.waitsFor.mutex.holder.Load(); holder == nil || holder.Block().launch != g.launch {
				return holder == nil || time.Since(g.lastSleep) < g.launch.Device.Watchdog
			}
		}
	}
	return false
}
