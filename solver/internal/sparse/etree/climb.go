package etree

import (
	"slices"

	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
)

// A Climb is the order in which a multifrontal method visits its fronts, each after
// its children. The small fronts come first, in parallel over the tree. The late ones,
// which are the large fronts and their ancestors, follow one at a time, each in parallel.
type Climb struct {
	Children csr.Pattern
	Work     []float64 // of each front, in flops
	Total    float64
	Late     []bool

	lateWork float64
	schedule *Schedule
}

// NewClimb plans the visits to a forest in postorder. large reports whether a front is worth sharing out.
func NewClimb(parent []int32, work []float64, large func(front int) bool) *Climb {
	s := &Climb{Children: csr.Group(parent, len(parent)), Work: work, Late: make([]bool, len(parent))}
	early := slices.Clone(work)
	for k, up := range parent {
		s.Total += work[k]
		if s.Late[k] || large(k) {
			s.Late[k], early[k], s.lateWork = true, 0, s.lateWork+work[k]
			if up != csr.None {
				s.Late[up] = true
			}
		}
	}
	s.schedule = NewSchedule(parent, early)
	return s
}

// Run visits every front, and returns the error that a single worker would have met. A visit gets
// a call of its own, which is serial unless the front is late, and a worker below c.FixWorkers().
func (s *Climb) Run(c *call.Call, visit func(c *call.Call, worker, front int) error) error {
	serial, calls := c.Serial(), make([]*call.Call, c.FixWorkers())
	err := s.schedule.Run(c, func(sweep Sweep, k int32) error {
		if s.Late[k] {
			return nil
		}
		for _, child := range s.Children.Row(int(k)) {
			if err := sweep.Wait(child); err != nil {
				return err
			}
		}
		if calls[sweep.Worker] == nil {
			calls[sweep.Worker] = new(serial)
		}
		return visit(calls[sweep.Worker], sweep.Worker, int(k))
	})
	if err != nil || s.lateWork == 0 {
		return err
	}
	const side = 1 << 10 // Team takes its work as the sizes of a product
	c.Team(int(min(s.lateWork/(2*side*side), 1<<30)), side, side, func(c *call.Call) {
		for k := 0; k < len(s.Late) && err == nil; k++ {
			if s.Late[k] {
				err = visit(c, 0, k)
			}
		}
	})
	if c.Err() != nil {
		return c.Err()
	}
	return err
}
