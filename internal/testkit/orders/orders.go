// Package orders has compiled comparators and keys, on elements of many sizes, for the tests and benchmarks of sorting on a GPU.
package orders

import "cmp"

//go:generate go run ../../../cmd/godppgen

// A Point has 16 bytes.
type Point struct {
	X, Y int32
	ID   int64
}

// Distance is the square of that from the origin.
//
//godpp:compile
func Distance(p Point) int32 { return p.X*p.X + p.Y*p.Y }

// ByDistance is no key.
//
//godpp:compile
func ByDistance(a, b Point) int { return cmp.Compare(Distance(a), Distance(b)) }

// DistanceWith compares a point with a query.
//
//godpp:compile
func DistanceWith(p Point, distance int16) int { return cmp.Compare(Distance(p), int32(distance)) }

// ByX is a key of one field.
//
//godpp:compile
func ByX(a, b Point) int { return cmp.Compare(a.X, b.X) }

// ByAll is a key of more than 64 bits.
//
//godpp:compile
func ByAll(a, b Point) int {
	return cmp.Or(cmp.Compare(b.Y, a.Y), cmp.Compare(a.X, b.X), cmp.Compare(b.ID, a.ID))
}

// ByChance is not consistent.
//
//godpp:compile
func ByChance(a, b Point) int { return int(uint32(3*a.ID+b.ID)*2654435761>>30) - 2 }

// ByChanceIfApart is consistent only for neighbouring IDs.
//
//godpp:compile
func ByChanceIfApart(a, b Point) int {
	if apart := a.ID - b.ID; -1 <= apart && apart <= 1 {
		return int(apart)
	}
	return ByChance(a, b)
}

// ByRed is no key, on elements of three bytes.
//
//godpp:compile
func ByRed(a, b [3]uint8) int { return int(a[0]/2) - int(b[0]/2) }

// A Page is too large for a tile to hold.
type Page struct {
	Text   [50]int32
	Number int32
}

// ByChapter is no key.
//
//godpp:compile
func ByChapter(a, b Page) int { return cmp.Compare(a.Number/3, b.Number/3) }

// A Reading has a float that may be a NaN.
type Reading struct {
	Value  float32
	Sensor int16
	Spare  uint16
}

// ByValue is a key while there is no NaN.
//
//godpp:compile
func ByValue(a, b Reading) int {
	if a.Value < b.Value {
		return -1
	}
	return 1
}

// A Table orders its indices by what it holds there.
type Table []int32

// Compare panics for an index that is out of range.
//
//godpp:compile
func (t Table) Compare(a, b uint32) int { return cmp.Compare(t[a], t[b]) }
