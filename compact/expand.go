package compact

import (
	"math"
	"slices"

	"github.com/godpp/godpp/internal/check"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/tiling"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// Expand returns each src[i] repeated counts[i] times. No count may be
// negative, and dst may overlap neither input. Work is shared by inputs and
// outputs together, so one giant count uses every core.
func Expand[T any, I op.Integer](p policy.Policy, dst, src []T, counts []I) ([]T, error) {
	const fn = "compact.Expand"
	if err := check.SameLen(fn, "counts", counts, "src", src); err != nil {
		return nil, err
	}
	if len(src) <= tiling.Size() && p.Inline() {
		if total := sumCounts(counts); 0 <= total && total <= tiling.SizeFor[T]() {
			out, err := expansionOutput(fn, dst, src, counts, total)
			if len(out) > 0 {
				repeat(out, src, counts, int(counts[0]))
			}
			return out, err
		}
	}
	return expandTiles(p, fn, dst, src, counts)
}

// expandTiles cuts into tiles a path that takes, for each input, a step for
// every output and one more. Markers along the path say where a tile starts.
func expandTiles[T any, I op.Integer](p policy.Policy, fn string, dst, src []T, counts []I) ([]T, error) {
	pitch := max(tiling.Size()/16, 1) // inputs between markers
	loan := policy.Borrow[int](p, tiling.Count(len(src), pitch))
	defer loan.Return()
	markers := loan.Data
	summing := policy.Job{Name: fn, N: len(markers), TileSize: 16, MinPerWorker: tiling.MinPerWorker() / pitch}
	if err := p.Run(summing, func(t policy.Tile) {
		for m := t.Lo; m < t.Hi; m++ {
			markers[m] = sumCounts(counts[m*pitch : min((m+1)*pitch, len(counts))])
		}
	}); err != nil {
		return nil, err
	}
	total := 0
	for m, sum := range markers {
		if sum < 0 || sum > math.MaxInt-len(src)-total {
			return nil, errCounts(fn, counts, m*pitch)
		}
		markers[m], total = total+m*pitch, total+sum
	}

	out, err := expansionOutput(fn, dst, src, counts, total)
	if err != nil {
		return nil, err
	}
	if err := p.Run(newJob[T](fn, total+len(src)), func(t policy.Tile) {
		input, lo, left := locate(counts, markers, pitch, t.Lo)
		_, hi, _ := locate(counts, markers, pitch, t.Hi)
		repeat(out[lo:hi], src[input:], counts[input:], left)
	}); err != nil {
		return nil, err
	}
	return out, nil
}

// locate returns the input that takes the given step, the step's place in the
// output, and how many outputs that input has left.
func locate[I op.Integer](counts []I, markers []int, pitch, step int) (input, output, left int) {
	m, exact := slices.BinarySearch(markers, step)
	m -= kernel.Bit(!exact)
	input = m * pitch
	for end := markers[m]; input < len(counts); input++ {
		if end += int(counts[input]) + 1; end > step {
			return input, step - input, end - 1 - step
		}
	}
	return input, step - input, 0
}

// repeat fills out with the given number of src[0], then with the rest of src by their counts.
func repeat[T any, I op.Integer](out, src []T, counts []I, first int) {
	// A short run is written as a fixed one, which the next run overwrites,
	// because its length would be a branch that no processor predicts.
	const short = 4
	at := min(first, len(out))
	if at > 0 {
		kernel.Fill(out[:at], src[0])
	}
	for i := 1; at < len(out); i++ {
		n, x := min(int(counts[i]), len(out)-at), src[i]
		if n <= short && at+short <= len(out) {
			run := (*[short]T)(out[at:])
			run[0], run[1], run[2], run[3] = x, x, x, x
		} else {
			kernel.Fill(out[at:at+n], x)
		}
		at += n
	}
}

// sumCounts returns the sum, or -1 if a count is negative or the sum overflows.
func sumCounts[I op.Integer](counts []I) int {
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

func expansionOutput[T any, I op.Integer](fn string, dst, src []T, counts []I, total int) ([]T, error) {
	room := check.Room(dst, total)
	if err := check.First(
		check.Disjoint(fn, "dst", room, "src", src),
		check.Disjoint(fn, "dst", room, "counts", counts),
		check.Allocatable[T](fn, "the sum of counts", total),
	); err != nil {
		return nil, err
	}
	return kernel.Grow(dst, total), nil
}
