package mtx

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/policy"
)

// A sum is a compensated sum (Neumaier 1974), as accurate as one in twice float64's precision.
type sum struct{ rounded, lost float64 }

// add adds x, and returns false if two finite numbers overflowed.
func (s *sum) add(x float64) bool {
	large, small := s.rounded, x
	if math.Abs(large) < math.Abs(small) {
		large, small = small, large
	}
	if s.rounded += x; !isFinite(s.rounded) {
		return !isFinite(large) || !isFinite(small)
	}
	s.lost += large - s.rounded + small
	return true
}

func (s sum) value() float64 {
	if s.lost == 0 { // which would turn -0 into 0
		return s.rounded
	}
	return s.rounded + s.lost
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// An overflowError is a position, counted from 1, whose finite entries have an infinite sum.
type overflowError struct{ row, col int }

func (e *overflowError) Error() string {
	return fmt.Sprintf("the sum of the entries at row %d, column %d is too large for the element type", e.row, e.col)
}

// tileEntries is the number of entries between looks at the context.
const tileEntries = 1 << 15

func entryJob(n int) policy.Job {
	return policy.Job{Name: readName, N: n, TileSize: tileEntries, MinPerWorker: 4 * tileEntries}
}

// countDistinct returns the number of different values in sorted keys.
func countDistinct(p policy.Policy, keys []uint64) (int, error) {
	var repeats atomic.Int64
	err := p.Run(entryJob(len(keys)), func(t policy.Tile) {
		count := 0
		for k := max(t.Lo, 1); k < t.Hi; k++ {
			if keys[k] == keys[k-1] {
				count++
			}
		}
		repeats.Add(int64(count))
	})
	return len(keys) - int(repeats.Load()), err
}
