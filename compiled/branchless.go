package compiled

import "golang.org/x/exp/constraints"

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Compare is cmp.Compare for numbers, with no branch but on a NaN. A comparator's
// copy calls it, since a sort cannot predict which of two elements is less.
func Compare[T constraints.Integer | constraints.Float](x, y T) int {
	if x != x || y != y {
		return Bit(x == x) - Bit(y == y)
	}
	return Bit(x > y) - Bit(x < y)
}
