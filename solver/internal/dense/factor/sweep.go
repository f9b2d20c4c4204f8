// Package factor holds the in-place dense factorizations. As in package linalg,
// arguments are not checked, a view may have either layout unless it says
// otherwise, and the policy never changes the bits of a result. Scratch is a
// few panels of columns. No view may be conjugated.
package factor

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/linalg"
)

// Float is float32 or float64.
type Float = linalg.Float

// Number is a real or complex floating-point type.
type Number = linalg.Number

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
		return 128
	case n <= 6144:
		return 192
	default:
		return widestPanel
	}
}

// isSmall reports whether a is best factored where it lies, with no panels.
func isSmall[T Number](a linalg.View[T]) bool {
	return a.Rows == a.Cols && a.Rows <= narrowestPanel && a.IsRowMajor()
}

func reportSmall(c *call.Call, n, failed int) int {
	if failed == Success {
		c.Report("factor", n, n)
	}
	return failed
}

// A panel is the columns [lo, hi). The one after it ends at next.
type panel struct {
	lo, hi, next int
	buffer       int // 0 or 1, in turn: only two panels are live at once
}

func (p panel) width() int { return p.hi - p.lo }

// steps is a right-looking factorization. Its methods take their call by value,
// which keeps it off the heap, and so hand back its error.
type steps interface {
	// factor returns Success or the column that stops the sweep.
	factor(c call.Call, p panel) (int, error)
	// update applies p to the columns [from, to), which are the next panel or lie after it.
	update(c call.Call, p panel, from, to int) error
}

// A grid cuts the first pivots columns of a matrix into panels.
type grid struct{ rows, cols, pivots, width int }

func (g grid) panels() int { return (g.pivots + g.width - 1) / g.width }

func (g grid) panel(k int) panel {
	edge := func(k int) int { return min(k*g.width, g.pivots) }
	return panel{edge(k), edge(k + 1), edge(k + 2), k % 2}
}

// tall reports whether the matrix is better shared out by rows, within each product.
func (g grid) tall() bool { return g.rows > 8*g.cols }

// blockEnd returns the end of the block of columns that is updated at once. Blocks
// narrow towards the last, so that the workers finish together. None is so narrow
// that a product would take another method, so the cuts change no bits.
func (g grid) blockEnd(from, workers int) int {
	const widest = 256
	unit, rest := 64, g.cols-from
	if g.rows >= linalg.SlicedDepth {
		unit = 2 * linalg.SlicedOrder
	} else if rest < workers*unit {
		unit /= 2
	}
	width := widest
	if workers > 1 {
		width = min(max(rest/(2*workers*unit), 1)*unit, widest)
	}
	if g.tall() || rest < width+unit {
		return g.cols
	}
	return from + width
}

// overlap runs first while the team calls update on the blocks of columns from the given one on.
func (g grid) overlap(c *call.Call, first func(), from int, update func(c *call.Call, from, to int)) {
	edges := []int{from}
	for from < g.cols {
		from = g.blockEnd(from, c.Workers())
		edges = append(edges, from)
	}
	if !g.tall() && len(edges) > 2 {
		c.Overlap(first, len(edges)-1, func(c *call.Call, i int) { update(c, edges[i], edges[i+1]) })
		return
	}
	first()
	if edges[0] < g.cols {
		update(c, edges[0], g.cols)
	}
}

// sweep runs a factorization, and returns Success or a column.
func sweep[S steps](c *call.Call, s S, g grid) int {
	if c.Parallel(g.rows, g.cols, g.pivots/4) {
		return lookAhead(c, s, g)
	}
	for k := 0; k < g.panels() && c.Err() == nil; k++ {
		p := g.panel(k)
		failed, err := s.factor(*c, p)
		if c.Fail(err); failed != Success {
			return failed
		}
		for from, to := p.hi, p.next; from < g.cols; from, to = to, g.blockEnd(to, 1) {
			if from < to {
				c.Fail(s.update(*c, p, from, to))
			}
		}
		c.Report("factor", p.hi, g.pivots)
	}
	return Success
}

// lookAhead brings the next panel up to date and factors it, while the rest of the
// team updates the columns after it.
func lookAhead(c *call.Call, s steps, g grid) (failed int) {
	failed = Success
	c.Team(g.rows, g.cols, g.pivots/4, func(c *call.Call) {
		factor := func(p panel) {
			var err error
			failed, err = s.factor(*c, p)
			c.Fail(err)
		}
		factor(g.panel(0))
		for k := 0; k < g.panels() && failed == Success && c.Err() == nil; k++ {
			p := g.panel(k)
			g.overlap(c, func() {
				if p.hi < p.next {
					c.Fail(s.update(*c, p, p.hi, p.next))
					factor(g.panel(k + 1))
				}
			}, p.next, func(c *call.Call, from, to int) { c.Fail(s.update(*c, p, from, to)) })
			c.Report("factor", p.hi, g.pivots)
		}
	})
	return failed
}
