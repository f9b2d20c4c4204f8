// Package supernodal is left-looking supernodal Cholesky (Ng and Peyton 1993).
//
// It computes U = Lᴴ. A supernode is a dense row-major panel, with a row for
// each of its own columns of L and a column for each of its rows. A wide
// supernode is cut into several panels, and a panel takes its updates as they
// become ready, so one schedule runs in parallel both across the tree and along
// the panels of a large front. No update matrix is ever stored.
package supernodal

import (
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/etree"
)

// maxWidth is the most rows in a panel, and so the depth of the largest products.
const maxWidth = 128

// relax accepts more zeros in a narrow panel, where the cost of a call outweighs that of the arithmetic.
func relax(width int, zeros, stored int64) bool {
	switch {
	case width <= 4:
		return true
	case width <= 16:
		return 2*zeros <= stored
	case width <= 48:
		return 8*zeros <= stored
	}
	return 25*zeros <= stored
}

// An Analysis is the layout of a factor, and the plan for computing it.
type Analysis struct {
	*etree.Supernodes
	Order, Position []int32
	Stored          int64 // values in all the panels

	offset    []int64 // of each panel among the values
	work      []float64
	schedule  *etree.Schedule
	sources   csr.Matrix[int32] // for each panel, those that update it, and from which of their columns on
	maxHeight int
}

// Analyze lays out the factor that t predicts, unless c cannot afford its values of the given size.
func Analyze(c *call.Call, t *etree.Tree, valueBytes int) (*Analysis, error) {
	s := &Analysis{Supernodes: t.Supernodes(relax, maxWidth), Order: t.Order, Position: t.Position}
	s.offset = make([]int64, s.Len()+1)
	for k, height := range s.Height {
		s.Stored += int64(s.Width(k)) * int64(height)
		s.offset[k+1], s.maxHeight = s.Stored, max(s.maxHeight, int(height))
	}
	if err := c.Afford(s.Bytes(valueBytes)); err != nil {
		return nil, err
	}
	if err := s.ListRows(c, t); err != nil {
		return nil, err
	}
	s.plan()
	return s, c.Err()
}

// Bytes returns the size of a factor, with its indices.
func (s *Analysis) Bytes(valueBytes int) int64 {
	bytes := s.Stored * int64(valueBytes)
	for _, height := range s.Height {
		bytes += 4 * int64(height)
	}
	return bytes
}

// The costs of a call and of moving an entry, in flops of a dense kernel.
const (
	callCost  = 2000
	entryCost = 16
)

// plan schedules the panels, and lists each one's sources in the order in which they will be ready.
func (s *Analysis) plan() {
	s.work = make([]float64, s.Len())
	b := csr.NewBuilder(nil, s.Len(), s.Len())
	for k := range s.Len() {
		rows, width := s.Rows.Row(k), s.Width(k)
		s.work[k] += callCost + float64(width)*float64(len(rows))*float64(width+entryCost)
		for from := width; from < len(rows); {
			target := s.Of[rows[from]]
			to := s.runEnd(rows, from, target)
			b.Count(target)
			s.work[target] += callCost + float64(to-from)*float64(len(rows)-from)*float64(2*width+entryCost)
			from = to
		}
	}
	s.schedule = etree.NewSchedule(s.Parent, s.work)
	s.sources.Val = make([]int32, b.Start())
	for _, task := range s.schedule.Tasks {
		for k := task.Lo; k < task.Hi; k++ {
			rows := s.Rows.Row(int(k))
			for from := s.Width(int(k)); from < len(rows); {
				target := s.Of[rows[from]]
				s.sources.Val[b.Add(target, k)] = int32(from)
				from = s.runEnd(rows, from, target)
			}
		}
	}
	s.sources.Pattern = b.Pattern()
}

// runEnd returns the end of the run of rows, starting at from, that are columns of the target.
func (s *Analysis) runEnd(rows []int32, from int, target int32) int {
	for end := s.First[target+1]; from < len(rows) && rows[from] < end; {
		from++
	}
	return from
}
