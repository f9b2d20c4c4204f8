package kernel

import (
	"reflect"

	"github.com/godpp/godpp/internal/base/raw"
)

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
	if r := routinesFor[T](sumOp); r != nil {
		return r.fold(src)
	}
	return foldFloats(src, nil)
}

func (floatSum[T]) FoldRuns(dst, src []T, bounds []int32, ahead int) {
	if r := routinesFor[T](sumOp); r != nil {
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
	if kind := raw.KindOf[T](); kind == reflect.Float64 || kind == reflect.Complex128 {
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
	switch {
	case !right.Valid:
		return left
	case !left.Valid || right.Restarts:
		return right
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

func (floatSum[T]) Total(t ScanTile[T]) Carry[T] {
	src, acc, width := t.Src, negativeZero[T](), blockLen[T]()
	head := LastTrue(t.Heads)
	if head >= 0 {
		lane := head % width
		end := min(head-lane+width, len(src))
		block := paddedBlock(src[head:end], lane)
		if t.Exclusive {
			block[lane] += t.Init
		}
		src, acc = src[end:], blockTotal(&block)
	}
	if r := routinesOf[T](false); r != nil {
		n := wholeVectors[T](len(src))
		src, acc = src[n:], r.scanTotal(src[:n], acc)
	}
	for ; len(src) >= width; src = src[width:] {
		total := (src[0] + src[1]) + (src[2] + src[3])
		if width == 8 {
			total += (src[4] + src[5]) + (src[6] + src[7])
		}
		acc += total
	}
	last := paddedBlock(src, 0)
	return Carry[T]{Value: acc + blockTotal(&last), Valid: true, Restarts: head >= 0}
}

// paddedBlock returns a block with src from the given lane on, and -0 elsewhere.
func paddedBlock[T Number](src []T, lane int) [8]T {
	zero := negativeZero[T]()
	block := [8]T{zero, zero, zero, zero, zero, zero, zero, zero}
	copy(block[lane:], src)
	return block
}

func blockTotal[T Number](b *[8]T) T {
	return ((b[0] + b[1]) + (b[2] + b[3])) + ((b[4] + b[5]) + (b[6] + b[7]))
}

func (floatSum[T]) Scan(t ScanTile[T], in Carry[T]) Carry[T] {
	c, done, width := cursorAfter(in), 0, blockLen[T]()
	if r := routinesFor[T](sumOp); r != nil {
		done = r.scanVectors(&t, &c)
	}
	for done < len(t.Src) {
		end := len(t.Src)
		if t.Heads != nil {
			end = done + FirstTrue(t.Heads[done:])
		}
		end -= (end - done) % width
		scanPlainBlocks(t.Dst[done:end], t.Src[done:end], t.Exclusive, &c)
		done = min(end+width, len(t.Src))
		scanBlock(&t, end, done, &c)
	}
	return carryAfter(c)
}

// scanPlainBlocks scans whole blocks that have no heads.
func scanPlainBlocks[T Number](dst, src []T, exclusive bool, c *cursor[T]) {
	acc, high, low := c.acc, c.high, c.low
	previous := high + (low + acc)
	var left T // the total of a block's first four lanes
	for i := 0; i+4 <= len(src); i += 4 {
		in, out := (*[4]T)(src[i:]), (*[4]T)(dst[i:])
		s0, s1 := in[0], in[0]+in[1]
		s2, s3 := s1+in[2], s1+(in[2]+in[3])
		if i%blockLen[T]() != 0 {
			s0, s1, s2, s3 = left+s0, left+s1, left+s2, left+s3
		}
		r0, r1, r2, r3 := high+(low+(acc+s0)), high+(low+(acc+s1)), high+(low+(acc+s2)), high+(low+(acc+s3))
		if exclusive {
			out[0], out[1], out[2], out[3], previous = previous, r0, r1, r2, r3
		} else {
			out[0], out[1], out[2], out[3] = r0, r1, r2, r3
		}
		if left = s3; (i+4)%blockLen[T]() == 0 {
			acc += s3
		}
	}
	c.acc = acc
}

// scanBlock scans the one block [lo, hi), which may have heads or be short.
func scanBlock[T Number](t *ScanTile[T], lo, hi int, c *cursor[T]) {
	if lo == hi {
		return
	}
	var block [8]T
	var start [8]int // each lane's latest head, or -1
	n, latest := copy(block[:], t.Src[lo:hi]), -1
	for i := range n {
		if t.Heads != nil && t.Heads[lo+i] {
			latest = i
			if t.Exclusive {
				block[i] += t.Init
			}
		}
		start[i] = latest
	}
	for span := 1; span < n; span *= 2 {
		for i := span; i < n; i = (i + 1) | span {
			if partner := i&^(span-1) - 1; start[i] <= partner {
				block[i] += block[partner]
			}
		}
	}

	previous := c.high + (c.low + c.acc)
	for i, result := range block[:n] {
		if start[i] < 0 {
			result = c.high + (c.low + (c.acc + result))
		}
		switch {
		case !t.Exclusive:
			t.Dst[lo+i] = result
		case start[i] == i:
			t.Dst[lo+i] = t.Init
		default:
			t.Dst[lo+i] = previous
		}
		previous = result
	}
	if latest >= 0 {
		*c = cursorAfter(Carry[T]{})
	}
	c.acc += block[n-1]
}
