package device

import (
	"context"
	"math"

	"github.com/godpp/godpp/device/internal/grid"
	"github.com/godpp/godpp/internal/base/check"
)

// A Dim is a size or an index in three dimensions. In a size, a zero Y or Z means 1.
type Dim struct{ X, Y, Z int }

// String returns "(X, Y, Z)".
func (d Dim) String() string { return grid.Dim(d).String() }

// filled returns the size d with no zero Y or Z.
func (d Dim) filled() Dim { return Dim{d.X, max(d.Y, 1), max(d.Z, 1)} }

// exceeds reports whether the filled size d has more than limit points.
func (d Dim) exceeds(limit int) bool { return d.X > limit/d.Y/d.Z }

// A Shape describes a launch.
type Shape struct {
	Grid    Dim             // blocks in the grid; with X = 0 the launch does nothing
	Block   Dim             // threads in a block, from 1 to MaxThreadsPerBlock
	Name    string          // names the launch in counters and errors; "kernel" if empty
	Context context.Context // if not nil, stops the launch between blocks

	_ struct{}
}

// checked returns s with its defaults filled in.
func (s Shape) checked(fn string) (Shape, error) {
	blocks, threads := s.Grid.filled(), s.Block.filled()
	switch {
	case min(s.Grid.X, s.Grid.Y, s.Grid.Z) < 0:
		return s, check.Invalid(fn, "Grid is %v, which has a negative size", s.Grid)
	case min(s.Block.X, s.Block.Y, s.Block.Z) < 0:
		return s, check.Invalid(fn, "Block is %v, which has a negative size", s.Block)
	case threads.X == 0 && blocks.X > 0:
		return s, check.Invalid(fn, "Block is %v, which has no threads", s.Block)
	case threads.exceeds(MaxThreadsPerBlock):
		return s, check.Invalid(fn, "Block is %v, which is more than %d threads", s.Block, MaxThreadsPerBlock)
	case blocks.exceeds(math.MaxInt / 2 / max(grid.Dim(threads).Volume(), 1)):
		return s, check.Invalid(fn, "Grid is %v, which is more than %d threads in all", s.Grid, math.MaxInt/2)
	}
	s.Grid, s.Block = blocks, threads
	if s.Name == "" {
		s.Name = "kernel"
	}
	return s, nil
}
