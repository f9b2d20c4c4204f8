package kernel

import "github.com/godpp/godpp/internal/base/raw"

// floatSum is addition that rounds, so its grouping is fixed here, and the
// assembly follows it.
//
// A scan works in blocks of one vector. Result i of a block is
//
//	high + (low + (acc + block[i]))
//
// where block is the Sklansky scan of the block, acc is the total of the tile's
// earlier blocks, and high+low is the carry into the tile. At each level the
// total passed on is exactly the last result, so sums of non-negative elements
// never decrease, and low keeps the carry from drifting over many tiles.
type floatSum[T Number] struct{}

// negativeZero is the one value that changes nothing that it is added to.
func negativeZero[T Number]() T {
	var zero T
	return -zero
}

// blockLen is the number of lanes in a vector, and at least 4.
func blockLen[T any]() int {
	if raw.SizeOf[T]() == 4 {
		return 8
	}
	return 4
}

func (floatSum[T]) Builtin() bool  { return true }
func (floatSum[T]) Identity() T    { return 0 }
func (floatSum[T]) Apply(a, b T) T { return a + b }

func (floatSum[T]) Fold(src []T) T {
	if len(src) == 0 {
		return 0
	}
	if sum := foldSum(src); IsFinite(sum) {
		return sum
	}
	return rounded(scaledSum(src)).Value
}

func (floatSum[T]) Aggregate(src []T) Carry[T] {
	if sum := foldSum(src); IsFinite(sum) {
		return Carry[T]{Value: sum, Valid: true}
	}
	return scaledSum(src)
}

// foldSum adds up src, which is not empty. A lane may overflow although the sum would not.
func foldSum[T Number](src []T) T {
	if r := routinesFor[T](SumOp); r != nil {
		return r.fold(src)
	}
	return foldFloats(src, nil)
}

// scaledSum is foldSum with room against overflow.
func scaledSum[T Number](src []T) Carry[T] {
	terms := scaledDown(src)
	defer terms.Return()
	return Carry[T]{Value: foldSum(terms.Data), Valid: true, Tile: Tile{Exponent: headroom}}
}

func (o floatSum[T]) FoldRuns(dst, src []T, bounds []int32, ahead int) {
	sumRuns(dst, src, bounds, ahead)
	if len(dst) == 0 || IsFinite(foldSum(dst)) {
		return
	}
	for i, sum := range dst {
		if run := src[bounds[i]:bounds[i+1]]; !IsFinite(sum) && len(run) > 2 {
			dst[i] = o.Fold(run)
		}
	}
}

func sumRuns[T Number](dst, src []T, bounds []int32, ahead int) {
	if r := routinesFor[T](SumOp); r != nil {
		r.foldRuns(dst, src, bounds[:len(dst)+1], ahead)
		return
	}
	for i := range dst {
		switch run := src[bounds[i]:bounds[i+1]]; len(run) {
		case 0:
			dst[i] = 0
		case 1:
			dst[i] = run[0]
		default:
			dst[i] = foldFloats(run, nil)
		}
	}
}

// Accumulate is Kahan's summation in float32 and complex64, where a plain sum would stall.
func (floatSum[T]) Accumulate(totals, residues []T, groups []int32, src []T) {
	if !IsSingle[T]() {
		sumLoops[T]{}.Accumulate(totals, nil, groups, src)
		return
	}
	for i, g := range groups {
		x := src[i] + residues[g]
		sum := totals[g] + x
		residue := x - (sum - totals[g])
		if residue-residue != 0 { // the sum is not finite
			residue = 0
		}
		totals[g], residues[g] = sum, residue
	}
}

func (floatSum[T]) Join(left, right Carry[T]) Carry[T] {
	left = rounded(left)
	switch {
	case !right.Valid:
		return left
	case !left.Valid || right.Restarts:
		return rounded(right)
	case right.Exponent != 0:
		right.Value += ldexp(left.Value, -int(right.Exponent))
		return rounded(right)
	}
	c := cursorAfter(left)
	c.acc = right.Value
	return carryAfter(c)
}

func cursorAfter[T Number](in Carry[T]) cursor[T] {
	zero := negativeZero[T]()
	c := cursor[T]{acc: zero, high: zero, low: zero}
	if in.Valid {
		c.high = in.Value
	}
	if in.Residue != 0 {
		c.low = in.Residue
	}
	return c
}

// carryAfter returns the cursor's last result, and its rounding error by Knuth's TwoSum.
func carryAfter[T Number](c cursor[T]) Carry[T] {
	a, b := c.high, c.low+c.acc
	sum := a + b
	roundedB := sum - a
	residue := (a - (sum - roundedB)) + (b - roundedB)
	if residue-residue != 0 { // the sum is not finite
		residue = 0
	}
	return Carry[T]{Value: sum, Residue: residue, Valid: true}
}
