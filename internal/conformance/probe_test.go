package conformance

import "cmp"

//go:generate go run ../../cmd/godppgen

// A probe has a compiled method for each callback of the table of calls, and a slice for a policy to refuse or to stage.
type probe struct{ seen []int32 }

//godpp:compile
func (probe) same(x int32) int32 { return x }

//godpp:compile
func (probe) odd(x int32) bool { return x&1 != 0 }

//godpp:compile
func (probe) add(a, b int32) int32 { return a + b }

//godpp:compile
func (probe) compare(a, b int32) int { return cmp.Compare(a, b) }

//godpp:compile
func (probe) equal(a, b int32) bool { return a == b }

//godpp:compile
func (probe) index(i int) int32 { return int32(i) }

//godpp:compile
func (probe) low(x int32) int { return int(x & 1) }

//godpp:compile
func (p probe) visit(i int) { p.seen[i] += int32(i) }

//godpp:compile
func (p probe) piece(segment, lo, hi int) {
	for i := lo; i < hi; i++ {
		p.seen[i] += int32(segment + 1)
	}
}

//godpp:compile
func (probe) one(int) int { return 1 }

//godpp:compile
func (probe) write(i int, out []int32) { out[0] = int32(i) }

//godpp:compile
func (probe) choose(i int) (int32, bool) { return int32(i), i%3 == 0 }

//godpp:compile
func (probe) field(x *int32) *int32 { return x }
