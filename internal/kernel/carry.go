package kernel

// A Carry is a running result, or the aggregate of one tile.
type Carry[T any] struct {
	Value T
	// Residue is what rounding took from a running float sum.
	Residue T
	// Valid is false before the first element, so that no identity is needed.
	Valid bool
	Tile
}

// Tile is the part of a Carry that only an aggregate has. It is a struct of its
// own because Go keeps no struct of more than four fields in registers.
type Tile struct {
	// Exponent is the power of two by which the Value of a float sum or product is to be multiplied.
	Exponent int32
	// Restarts marks an aggregate that began at a segment's head.
	Restarts bool
}

// A ScanTile is one tile of a scan. It is not empty, and Dst may be Src.
type ScanTile[T any] struct {
	Dst, Src []T
	Heads    []bool // nil for one segment
	// Exclusive shifts the results right, and starts each segment with Init.
	// The carry into such a tile is always valid.
	Exclusive bool
	Init      T
	// Stream allows Dst to be written past the cache.
	Stream bool
	// Ahead is how many elements on this worker's next tile is likely to start.
	// A streaming scan prefetches it, so that reading overlaps writing.
	Ahead int
}

// from returns the tile without its first i elements.
func (t ScanTile[T]) from(i int) ScanTile[T] {
	t.Dst, t.Src = t.Dst[i:], t.Src[i:]
	if t.Heads != nil {
		t.Heads = t.Heads[i:]
	}
	return t
}

// start returns what is left to scan and the value to go on from. With no
// carry, that is the first element.
func (t ScanTile[T]) start(in Carry[T]) (dst, src []T, heads []bool, acc T) {
	acc = in.Value
	if !in.Valid {
		acc = t.Src[0]
		t.Dst[0] = acc
		t = t.from(1)
	}
	return t.Dst[:len(t.Src)], t.Src, t.Heads, acc
}

// join is Join for an operator with no residue.
func join[T any](o Operator[T], left, right Carry[T]) Carry[T] {
	switch {
	case !right.Valid:
		return left
	case left.Valid && !right.Restarts:
		right.Value = o.Apply(left.Value, right.Value)
	}
	return right
}

// total is Total for an operator whose Scan need not group as its Fold does.
func total[T any](o Operator[T], t ScanTile[T]) Carry[T] {
	head := LastTrue(t.Heads)
	value := o.Fold(t.Src[max(head, 0):])
	if head >= 0 && t.Exclusive {
		value = o.Apply(t.Init, value)
	}
	return Carry[T]{Value: value, Valid: true, Tile: Tile{Restarts: head >= 0}}
}
