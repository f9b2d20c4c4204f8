// Package factor holds the in-place dense factorizations. As in package linalg,
// arguments are not checked, a view may have either layout unless it says
// otherwise, and the policy never changes the bits of a result. Scratch is a
// few panels of columns.
package factor

import (
	"sync/atomic"

	"github.com/godpp/godpp/internal/sched"
	"github.com/godpp/godpp/solver/internal/linalg"
)

// Float is float32 or float64.
type Float = linalg.Float

// Success stands in for the column at which a factorization failed.
const Success = -1

const narrowestPanel, widestPanel = 64, 256

// panelWidth returns how many of n columns are factored at once. Wide panels
// make for faster updates, and narrow ones for less serial work.
func panelWidth(n int) int {
	switch {
	case n <= 512:
		return narrowestPanel
	case n <= 1536:
		return 96
	case n <= 3072:
		return 192
	default:
		return widestPanel
	}
}

// isSmall reports whether a is best factored where it lies, with no panels.
func isSmall[T Float](a linalg.View[T]) bool {
	return a.Rows == a.Cols && a.Rows <= narrowestPanel && a.IsRowMajor()
}

func reportSmall(c *linalg.Call, n, failed int) int {
	if failed == Success {
		c.Report("factor", n, n)
	}
	return failed
}

// steps is a right-looking factorization. Its methods take their call by value,
// which keeps it off the heap, and so hand back its error.
type steps interface {
	// factor factors the panel of columns [lo, hi), and returns Success or the column that stops the sweep.
	factor(c linalg.Call, lo, hi int) (int, error)
	// update applies the panel [lo, hi) to the columns [from, to).
	update(c linalg.Call, lo, hi, from, to int) error
}

// A grid cuts cols columns into blocks, of which those within the first pivots are panels.
type grid struct{ pivots, cols, width int }

func (g grid) panels() int { return (g.pivots + g.width - 1) / g.width }
func (g grid) blocks() int { return g.panels() + (g.cols-g.pivots+g.width-1)/g.width }

func (g grid) block(j int) (lo, hi int) {
	if j < g.panels() {
		return j * g.width, min((j+1)*g.width, g.pivots)
	}
	lo = g.pivots + (j-g.panels())*g.width
	return lo, min(lo+g.width, g.cols)
}

// sweep runs a factorization of a matrix with the given rows, and returns Success or a column.
func sweep[S steps](c *linalg.Call, s S, rows int, g grid) int {
	if g.blocks() > 2 && c.Parallel(rows, g.cols, g.pivots/4) {
		return lookAhead(c, s, g)
	}
	for k := 0; k < g.panels() && c.Err() == nil; k++ {
		lo, hi := g.block(k)
		failed, err := s.factor(*c, lo, hi)
		if c.Fail(err); failed != Success {
			return failed
		}
		for j := k + 1; j < g.blocks(); j++ {
			from, to := g.block(j)
			c.Fail(s.update(*c, lo, hi, from, to))
		}
		c.Report("factor", hi, g.pivots)
	}
	return Success
}

// lookAhead has a tile for each panel and later block. The tile that brings the
// next panel up to date also factors it, while the others go on updating. Only
// two panels are live at once, so they can take turns in two buffers.
func lookAhead(c *linalg.Call, s steps, g grid) int {
	type task struct{ panel, block int }
	tasks := []task{{-1, 0}}
	for k := range g.panels() {
		for j := k + 1; j < g.blocks(); j++ {
			tasks = append(tasks, task{k, j})
		}
	}
	var (
		gate     sched.Gate
		stopped  atomic.Bool
		factored atomic.Int64                       // panels
		applied  = make([]atomic.Int64, g.blocks()) // panels, for each block
		failed   = Success
	)
	reach := func(counter *atomic.Int64, n int) bool {
		gate.Await(func() bool { return counter.Load() >= int64(n) || stopped.Load() })
		return !stopped.Load()
	}
	run := func(c *linalg.Call, k, j int) bool {
		from, to := g.block(j)
		if k >= 0 {
			if !reach(&factored, k+1) || !reach(&applied[j], k) {
				return false
			}
			lo, hi := g.block(k)
			c.Fail(s.update(*c, lo, hi, from, to))
			applied[j].Add(1)
			gate.Wake()
		}
		if j != k+1 || j == g.panels() {
			return true
		}
		for later := j + 1; later < g.blocks(); later++ {
			if !reach(&applied[later], k) {
				return false
			}
		}
		var err error
		if failed, err = s.factor(*c, from, to); failed != Success || err != nil {
			return false
		}
		c.Report("factor", to, g.pivots)
		factored.Add(1)
		return true
	}
	c.Each(len(tasks), 1, func(c *linalg.Call, t, _ int) {
		ok := false
		defer func() {
			if !ok {
				stopped.Store(true)
			}
			gate.Wake()
		}()
		ok = run(c, tasks[t].panel, tasks[t].block)
	})
	return failed
}
