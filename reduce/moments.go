package reduce

import (
	"math"
	"sync/atomic"

	"github.com/godpp/godpp/column"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/internal/kernel"
	"github.com/godpp/godpp/internal/schedule/jobs"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// MeanByIndex sets dst[g] to the mean of the elements src[i] for which ids[i] is g, or to NaN if there are none.
// The arguments are as for [ByIndex].
//
// It sums in twice the precision of float64, so the result is accurate at any length, and finite
// elements have a finite mean. Scratch memory is 24 bytes for each group, or at most 12 for each row.
func MeanByIndex[T op.Real, I op.Integer](p policy.Policy, dst []float64, src []T, ids []I) error {
	return momentByIndex(p, "reduce.MeanByIndex", dst, src, ids, column.Ones(len(ids)), backend.Mean)
}

// MeanByIndexMasked is [MeanByIndex] of the rows that have a one in mask.
func MeanByIndexMasked[T op.Real, I op.Integer](p policy.Policy, dst []float64, src []T, ids []I, mask column.Bitmap) error {
	return momentByIndex(p, "reduce.MeanByIndexMasked", dst, src, ids, mask, backend.Mean)
}

// VarianceByIndex is [MeanByIndex] for the sample variance, which divides by one less than the
// number of rows. It is NaN for a group of fewer than two.
//
// A second pass measures from the means, so an offset that is far larger than the spread,
// as in timestamps, costs no accuracy. Scratch memory is a third more than for the mean.
func VarianceByIndex[T op.Real, I op.Integer](p policy.Policy, dst []float64, src []T, ids []I) error {
	return momentByIndex(p, "reduce.VarianceByIndex", dst, src, ids, column.Ones(len(ids)), backend.Variance)
}

// VarianceByIndexMasked is [VarianceByIndex] of the rows that have a one in mask.
func VarianceByIndexMasked[T op.Real, I op.Integer](p policy.Policy, dst []float64, src []T, ids []I, mask column.Bitmap) error {
	return momentByIndex(p, "reduce.VarianceByIndexMasked", dst, src, ids, mask, backend.Variance)
}

func momentByIndex[T op.Real, I op.Integer](p policy.Policy, fn string, dst []float64, src []T, ids []I, mask column.Bitmap, moment backend.Moment) error {
	rows, err := checkIndexed(p, fn, dst, src, ids, mask)
	switch {
	case err != nil:
		return err
	case p.IsGPU():
		return backend.To(p, fn).MomentByIndex(backend.Named("dst", dst), backend.Named("src", src), maskedIDs(ids, mask), moment)
	case moment == backend.Mean:
		return means(rows, dst, src)
	default:
		return variances(rows, dst, src)
	}
}

// headroom scales down the terms of a sum that has overflowed, so that no number of them can.
const headroom = 0x1p-64

// parts returns two floats whose sum is exactly x, even if that has 64 bits.
func parts[T op.Real](x T) (high, low float64) {
	if T(1)/2 != 0 || raw.SizeOf[T]() < 8 {
		return float64(x), 0
	}
	rest := int64(x) & 0x7FF
	return float64(x - T(rest)), float64(rest)
}

// A meanCell has the sum of its elements as sum+residue.
type meanCell struct{ sum, residue, count float64 }

func means[T op.Real](rows indexedRows, dst []float64, src []T) error {
	return twice(dst, func(scale float64, set func(group int, x float64, overflowed bool)) error {
		return sumCells(rows, src, func(cells []meanCell, _ int, groups []int32, vals []T) { addToMeans(cells, groups, vals, scale) },
			func(c *meanCell, later meanCell) {
				sum, residue := twoSum(c.sum, later.sum)
				*c = meanCell{sum, c.residue + later.residue + residue, c.count + later.count}
			},
			func(group int, c meanCell) {
				if !kernel.IsFinite(c.sum + c.residue) {
					set(group, c.sum, true)
					return
				}
				mean := c.sum / c.count
				set(group, (mean+(math.FMA(-mean, c.count, c.sum)+c.residue)/c.count)/scale, false)
			})
	})
}

func addToMeans[T op.Real](cells []meanCell, groups []int32, vals []T, scale float64) {
	for i, x := range vals[:len(groups)] {
		c := &cells[groups[i]]
		high, low := parts(x)
		sum, residue := twoSum(c.sum, float64(high*scale))
		c.sum, c.residue, c.count = sum, c.residue+(residue+low), c.count+1 // only floats overflow, so low needs no scale
	}
}

// A spreadCell sums its elements' distances from their rounded mean, and the squares of those as squares+residue.
type spreadCell struct{ distances, squares, residue, count float64 }

// centered returns the sum of squares about the true mean: the distances take out what its rounding put in.
// For large integers that can be nearly all of the sum, so it is subtracted in twice the precision.
func (c spreadCell) centered() float64 {
	shift := c.distances / c.count
	rest := math.FMA(-shift, c.count, c.distances)
	return max(math.FMA(-shift, c.distances, c.squares)+math.FMA(-shift, rest, c.residue), 0)
}

func variances[T op.Real](rows indexedRows, dst []float64, src []T) error {
	centers := policy.Borrow[float64](rows.policy, len(dst)+1) // the last is for the spare cell
	defer centers.Return()
	if err := means(rows, centers.Data[:len(dst)], src); err != nil {
		return err
	}
	return twice(dst, func(scale float64, set func(group int, x float64, overflowed bool)) error {
		return sumCells(rows, src, func(cells []spreadCell, first int, groups []int32, vals []T) {
			addToSpreads(cells, centers.Data[first:], groups, vals, scale)
		},
			func(c *spreadCell, later spreadCell) {
				*c = spreadCell{c.distances + later.distances, c.squares + later.squares, c.residue + later.residue, c.count + later.count}
			},
			func(group int, c spreadCell) {
				switch {
				case c.count < 2 || !kernel.IsFinite(centers.Data[group]):
					set(group, math.NaN(), false)
				case !kernel.IsFinite(c.squares + c.residue):
					set(group, math.Inf(1), true)
				default:
					set(group, c.centered()/(c.count-1)/(scale*scale), false)
				}
			})
	})
}

func addToSpreads[T op.Real](cells []spreadCell, centers []float64, groups []int32, vals []T, scale float64) {
	for i, x := range vals[:len(groups)] {
		c := &cells[groups[i]]
		high, low := parts(x)
		distance := float64((high - centers[groups[i]] + low) * scale)
		squares, residue := twoSum(c.squares, float64(distance*distance))
		*c = spreadCell{c.distances + distance, squares, c.residue + residue, c.count + 1}
	}
}

// twice calls pass, which sets each group's result. If one overflowed, it calls pass again with headroom, for those alone.
func twice(dst []float64, pass func(scale float64, set func(group int, x float64, overflowed bool)) error) error {
	var again atomic.Bool
	if err := pass(1, func(group int, x float64, overflowed bool) {
		if dst[group] = x; overflowed {
			dst[group] = math.NaN()
			again.Store(true)
		}
	}); err != nil || !again.Load() {
		return err
	}
	return pass(headroom, func(group int, x float64, _ bool) {
		if math.IsNaN(dst[group]) {
			dst[group] = x
		}
	})
}

// sumCells runs a reduction by index whose cells start as zeros. add is told the group of its first cell.
func sumCells[Cell, T any](rows indexedRows, src []T, add func(cells []Cell, first int, groups []int32, vals []T), merge func(c *Cell, later Cell), finish func(group int, c Cell)) error {
	l := rows.layout(true)
	stripes, stride := l.stripes, l.pitch
	all := policy.Borrow[Cell](rows.policy, stripes*stride)
	defer all.Return()
	if err := accumulate(rows, src, l, func(lo, hi int, work func(accumulator[T])) {
		cells, first := all.Data[lo:hi], lo%max(stride, 1)
		jobs.Within(rows.policy, len(cells), func(lo, hi int) { clear(cells[lo:hi]) })
		work(func(groups []int32, vals []T) { add(cells, first, groups, vals) })
	}); err != nil {
		return err
	}
	return rows.policy.Run(rows.overGroups(stripes), func(t policy.Tile) {
		for group := t.Lo; group < t.Hi; group++ {
			for stripe := 1; stripe < stripes; stripe++ {
				merge(&all.Data[group], all.Data[stripe*stride+group])
			}
			finish(group, all.Data[group])
		}
	})
}
