package kernel

import "github.com/godpp/godpp/internal/base/raw"

// This file has the scan of floatSum, whose comment gives the grouping.

func (floatSum[T]) Total(t ScanTile[T]) Carry[T] {
	total := scanTotal(t)
	if !IsFinite(total.Value) {
		terms := scaledDown(t.Src)
		defer terms.Return()
		t.Src, t.Init = terms.Data, ldexp(t.Init, -headroom)
		total = scanTotal(t)
		total.Exponent = headroom
	}
	return total
}

// scanTotal adds up a tile from its last head on, grouped as scanSums does.
func scanTotal[T Number](t ScanTile[T]) Carry[T] {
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
	return Carry[T]{Value: acc + blockTotal(&last), Valid: true, Tile: Tile{Restarts: head >= 0}}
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

// Scan has to find the tiles in which a partial sum overflows and the running sum does not.
// A tile with no heads shows that in its cursor, and is then scanned again. Any other
// tile is examined first, as is one whose input would be gone by then.
func (o floatSum[T]) Scan(t ScanTile[T], in Carry[T]) Carry[T] {
	examine := t.Heads != nil || raw.SameStart(t.Dst, t.Src)
	if !examine || !mayOverflowAndReturn(t, in) {
		if c := scanSums(t, in); examine || !c.suspect || in.Value != in.Value {
			return carryAfter(c)
		}
	}
	out := o.Join(in, o.Total(t))
	scaled, terms := t, scaledDown(t.Src)
	defer terms.Return()
	scaled.Dst, scaled.Src, scaled.Init, scaled.Stream = terms.Data, terms.Data, ldexp(t.Init, -headroom), false
	scanSums(scaled, Carry[T]{Value: ldexp(in.Value, -headroom), Residue: ldexp(in.Residue, -headroom), Valid: in.Valid})
	scanSums(t, in)
	for i, sum := range t.Dst[:len(t.Src)] {
		switch small := terms.Data[i]; {
		case IsFinite(sum):
		case IsFinite(small):
			t.Dst[i] = ldexp(small, headroom)
		default:
			t.Dst[i] = small
		}
	}
	return out
}

// mayOverflowAndReturn reports whether huge terms of both signs might meet in a tile.
func mayOverflowAndReturn[T Number](t ScanTile[T], in Carry[T]) bool {
	return hasHuge(t.Src, true) || (isHuge(in.Value) || isHuge(t.Init)) && hasHuge(t.Src, false)
}

// scanSums scans a tile, and returns the cursor after it.
func scanSums[T Number](t ScanTile[T], in Carry[T]) cursor[T] {
	c, done, width := cursorAfter(in), 0, blockLen[T]()
	if r := routinesFor[T](SumOp); r != nil {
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
	return c
}

// scanPlainBlocks scans whole blocks that have no heads.
func scanPlainBlocks[T Number](dst, src []T, exclusive bool, c *cursor[T]) {
	acc, high, low := c.acc, c.high, c.low
	previous := high + (low + acc)
	var left T    // the total of a block's first four lanes
	var witness T // the sum of the partial sums
	for i := 0; i+4 <= len(src); i += 4 {
		in, out := (*[4]T)(src[i:]), (*[4]T)(dst[i:])
		s0, s1 := in[0], in[0]+in[1]
		s2, s3 := s1+in[2], s1+(in[2]+in[3])
		if i%blockLen[T]() != 0 {
			s0, s1, s2, s3 = left+s0, left+s1, left+s2, left+s3
		}
		p0, p1, p2, p3 := acc+s0, acc+s1, acc+s2, acc+s3
		r0, r1, r2, r3 := high+(low+p0), high+(low+p1), high+(low+p2), high+(low+p3)
		witness += (p0 + p1) + (p2 + p3)
		if exclusive {
			out[0], out[1], out[2], out[3], previous = previous, r0, r1, r2, r3
		} else {
			out[0], out[1], out[2], out[3] = r0, r1, r2, r3
		}
		if left = s3; (i+4)%blockLen[T]() == 0 {
			acc += s3
		}
	}
	c.acc, c.suspect = acc, c.suspect || !IsFinite(witness)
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
			c.suspect = c.suspect || !IsFinite(c.acc+result)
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
