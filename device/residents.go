package device

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godpp/godpp/internal/exec/sched"
)

// residents is the crews of one launch. While some of them sleep it starts
// more, up to the blocks that a GPU would have resident, and when all of them
// sleep for good it tells them so.
type residents struct {
	launch   *launch
	width    int // crews that should be awake
	failed   atomic.Bool
	sleepers atomic.Int32
	rounds   atomic.Int64 // of the grid's barrier that are complete

	mu        sync.Mutex
	crews     []*crew
	asleep    []*crew   // none of which changes while it is listed
	arrived   int       // blocks at the grid's barrier
	lastAwake time.Time // when a crew last fell asleep
}

func (r *residents) add(c *crew) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.crews = append(r.crews, c)
}

func (r *residents) stopped() bool {
	return r.failed.Load() || sched.Err(r.launch.shape.Context) != nil
}

// shortHanded reports whether the grid's barrier needs blocks that have not started.
func (r *residents) shortHanded() bool { return r.launch.cooperative && r.launch.run.Open() }

func (r *residents) wakeAll() {
	if r.sleepers.Load() > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.wakeLocked()
	}
}

func (r *residents) wakeLocked() {
	for _, c := range r.asleep {
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

// arriveAtGrid counts a block at the grid's barrier, and returns the round that it waits for.
func (r *residents) arriveAtGrid() (round int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.arrived++
	round = r.rounds.Load() + 1
	r.completeRound()
	return round
}

func (r *residents) completeRound() {
	if r.arrived > 0 && r.arrived == r.unfinished() {
		r.arrived = 0
		r.rounds.Add(1)
		r.wakeLocked()
	}
}

func (r *residents) unfinished() (blocks int) {
	blocks = r.launch.shape.Grid.volume()
	for _, c := range r.crews {
		blocks -= int(c.finished.Load())
	}
	return blocks
}

// sleep returns nil when c may be able to go on or the launch has stopped, or else the deadlock.
func (r *residents) sleep(c *crew) *deadlock {
	if c.wake == nil {
		c.wake = make(chan struct{}, 1)
	}
	tick := time.NewTicker(stallTick)
	defer tick.Stop()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.asleep = append(r.asleep, c)
	r.sleepers.Add(1)
	r.lastAwake = time.Now()
	defer func() {
		r.asleep = slices.DeleteFunc(r.asleep, func(other *crew) bool { return other == c })
		r.sleepers.Add(-1)
	}()
	for {
		r.completeRound()
		if r.stopped() || r.canGoOn(c) {
			return nil
		}
		r.recruit()
		if r.stuck() {
			r.failed.Store(true)
			return newDeadlock(c, r.asleep)
		}
		r.mu.Unlock()
		select {
		case <-c.wake:
		case <-tick.C:
		}
		r.mu.Lock()
	}
}

func (r *residents) canGoOn(c *crew) bool {
	return slices.ContainsFunc(c.polling, func(t *Thread) bool { return t.waitsFor.possible(r) })
}

// recruit starts a crew in place of one that sleeps.
func (r *residents) recruit() {
	if len(r.crews)-len(r.asleep) < r.width {
		r.startCrew()
	}
}

// recruitForPoller starts a crew beside one that keeps yielding, if its threads
// have the right to wait for a block that has not started.
func (r *residents) recruitForPoller() {
	if l := r.launch; l.run.Open() && l.shape.Grid.volume() <= l.residentLimit() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.startCrew()
	}
}

func (r *residents) startCrew() {
	l := r.launch
	if l.run.Open() && len(r.crews) < l.residentLimit() {
		sms := l.device.pool.sms
		b := new(Block)
		l.prepare(b, &sms[len(r.crews)%len(sms)])
		r.crews = append(r.crews, b.crew)
		go l.help(b)
	}
}

func (r *residents) allAsleep() bool {
	if r.launch.run.Open() {
		return len(r.asleep) == len(r.crews)
	}
	// Crews are leaving, so it is the blocks that have to add up.
	blocks := 0
	for _, c := range r.asleep {
		blocks += c.block.batchEnd - c.block.id
	}
	return blocks == r.unfinished()
}

// stuck reports whether every block that can run is asleep, with nothing to wake it.
func (r *residents) stuck() bool {
	l := r.launch
	if !r.allAsleep() {
		return false
	}
	if r.completeRound(); slices.ContainsFunc(r.asleep, r.canGoOn) {
		return false
	}
	for _, c := range r.asleep {
		for _, t := range c.polling {
			if t.waitsFor.mutex == nil {
				continue
			}
			if holder := t.waitsFor.mutex.holder.Load(); holder == nil || holder.block().launch != l {
				return holder != nil && time.Since(r.lastAwake) >= l.device.config.Watchdog
			}
		}
	}
	return true
}
