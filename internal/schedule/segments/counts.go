package segments

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/exec/tiling"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// A Path takes, for each input, a step for each of its outputs and one more.
// Equal stretches of it are equal work. Markers along it say where a stretch starts.
type Path[I op.Integer] struct {
	Outputs int

	counts  []I
	pitch   int // inputs between markers
	markers policy.Loan[int]
}

// Measure sums counts, and refuses a negative one. The caller must release the path, even on an error.
func Measure[I op.Integer](p policy.Policy, fn string, counts []I) (*Path[I], error) {
	const markersPerTile = 16
	pitch := max(tiling.Size()/markersPerTile, 1)
	path := &Path[I]{counts: counts, pitch: pitch, markers: policy.Borrow[int](p, tiling.Count(len(counts), pitch))}
	markers := path.markers.Data
	job := policy.Job{Name: fn, N: len(markers), TileSize: markersPerTile, MinPerWorker: tiling.MinPerWorker() / pitch}
	sumTile := func(t policy.Tile) {
		for m := t.Lo; m < t.Hi; m++ {
			markers[m] = Sum(counts[m*pitch : min((m+1)*pitch, len(counts))])
		}
	}
	if err := jobs.Prepare(path.Release, func() error { return p.Run(job, sumTile) }); err != nil {
		return path, err
	}
	for m, sum := range markers {
		if sum < 0 || sum > math.MaxInt-len(counts)-path.Outputs {
			return path, errCounts(fn, counts, m*pitch)
		}
		markers[m] = path.Outputs + m*pitch
		path.Outputs += sum
	}
	return path, nil
}

// Release gives back the path's scratch memory.
func (path *Path[I]) Release() { path.markers.Return() }

// Steps returns the length of the path.
func (path *Path[I]) Steps() int { return path.Outputs + len(path.counts) }

// A Stretch is the outputs [Lo, Hi). The first is output number Rank of Input.
type Stretch struct{ Lo, Hi, Input, Rank int }

// Stretch returns the outputs of a tile of steps.
func (path *Path[I]) Stretch(t policy.Tile) Stretch {
	input, rank := path.locate(t.Lo)
	last, _ := path.locate(t.Hi)
	return Stretch{Lo: t.Lo - input, Hi: t.Hi - last, Input: input, Rank: rank}
}

// locate returns the input that takes the given step, and how many it has taken before.
func (path *Path[I]) locate(step int) (input, rank int) {
	m, exact := slices.BinarySearch(path.markers.Data, step)
	m -= kernel.Bit(!exact)
	input, rank = m*path.pitch, step-path.markers.Data[m]
	for ; input < len(path.counts) && rank > int(path.counts[input]); input++ {
		rank -= int(path.counts[input]) + 1
	}
	return input, rank
}

// Sum returns the sum of counts, or -1 if one is negative or the sum overflows.
func Sum[I op.Integer](counts []I) int {
	var sum, seen uint64
	for _, n := range counts {
		sum += uint64(n)
		seen |= sum | uint64(n)
	}
	if seen > math.MaxInt {
		return -1
	}
	return int(sum)
}

// errCounts explains a sum that went wrong at or after counts[from].
func errCounts[I op.Integer](fn string, counts []I, from int) error {
	for i := from; i < len(counts); i++ {
		if counts[i] < 0 {
			return check.Invalid(fn, "counts[%d] is %d, which is negative", i, counts[i])
		}
	}
	return check.Invalid(fn, "the sum of counts is more than %d", math.MaxInt-len(counts))
}
