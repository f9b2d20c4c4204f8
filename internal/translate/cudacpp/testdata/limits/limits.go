// Package limits has functions that must be refused at the line that says so, and
// functions whose comment says what they write.
package limits

import (
	"math"
	"sync/atomic"
	"unsafe"
)

var table = [2]int{1, 2}

//godpp:compile
func global(i int) int {
	return table[i] // refused: the package-level variable table
}

//godpp:compile
func text(i int) byte {
	return "abc"[i] // refused: a string
}

//godpp:compile
func textParam(s string) int { return len(s) } // refused: a parameter of type string

//godpp:compile
func sliceResult(s []int) []int { return s } // refused: a result of type []int

//godpp:compile
func pointerResult(x int) *int { return &x } // refused: a pointer or slice that may outlive x

//godpp:compile
func allocates(n int) int {
	return len(make([]int, n)) // refused: a call of make
}

//godpp:compile
func library(x float64) float64 {
	return math.J0(x) // refused: a call of math.J0
}

//godpp:compile
func literal(x int) int {
	return func() int { return x }() // refused: a call of a function value or of an interface's method
}

//godpp:compile
func boxes(x int) bool {
	var boxed any = x // refused: an interface
	return boxed == nil
}

//godpp:compile
func boxesArgument(x int) {
	_ = isSet(x)
}

func isSet(x any) bool { return x != nil } // refused: an interface

//godpp:compile
func comparesBoxes(x int) bool {
	return any(x) == 1 // refused: an interface
}

//godpp:compile
func casts(x int) float64 {
	return *(*float64)(unsafe.Pointer(&x)) // refused: a value of type unsafe.Pointer
}

//godpp:compile
func defers(x int) {
	defer global(x) // refused: a defer statement
}

//godpp:compile
func jumps(x int) {
again:
	if x--; x > 0 {
		goto again // refused: a goto statement
	}
}

//godpp:compile
func recursive(n int) int {
	if n < 2 {
		return 1
	}
	return n * recursive(n-1) // refused: a recursive call of recursive
}

type node struct{ next *node }

//godpp:compile
func linked(int) bool {
	var n node // refused: the recursive type limits.node
	return n.next == nil
}

//godpp:compile
func panicsWithFloat(x float64) {
	panic(x) // refused: a panic with something other than a constant string or an int
}

//godpp:compile
func returnsLocal(x int) int { return *boxed(x).p }

type box struct{ p *int }

func boxed(x int) box {
	return box{&x} // refused: a pointer or slice that may outlive x
}

//godpp:compile
func leavesBlock(x int) int {
	var b box
	if x > 0 {
		y := [1]int{x}
		b.keep(y[:])
	}
	return *b.p
}

func (b *box) keep(s []int) {
	b.p = &s[0] // refused: a pointer or slice that may outlive y
}

//godpp:compile
func leavesIteration(n int) (sum int) {
	for i, p := 0, &n; i < 3; i++ {
		sum += *p
		p = &i // refused: a pointer or slice that may outlive i
	}
	return sum
}

//godpp:compile
func leavesCondition(n int) int {
	var b box
	_ = n > 0 && b.kept([]int{n})
	return *b.p
}

func (b *box) kept(s []int) bool {
	*b = box{&s[0]} // refused: a pointer or slice that may outlive a new value
	return true
}

type named struct {
	inner struct{ name string }
	x     []int
}

//godpp:compile
func (n named) at(i int) { n.x[i]++ } // refused: a receiver whose field inner.name has type string

type ragged [][]int

//godpp:compile
func (r ragged) at(i int) { r[i][0]++ } // refused: a receiver of type limits.ragged

type cells struct{ a, b []int }

type state struct {
	cells
	count int
	x, y  []int
	rows  [2][]int
}

//godpp:compile
func (s *state) counts(int) {
	s.count++ // refused: a write to the receiver itself, which a GPU has a copy of: keep the value in a slice
}

//godpp:compile
func (s state) countsInCopy(int) {
	var n atomic.Int32
	n.Add(1) // refused: an atomic operation on n, which each thread has its own copy of: keep the value in a slice
}

func rest(s []int) []int { return s[1:] }

// writes: ["y"] false
//
//godpp:compile
func (s state) throughHelper(i int) { rest(s.y)[i] = rest(s.x)[i] }

// writes: ["cells.b" "rows"] false
//
//godpp:compile
func (s *state) throughPointers(i int) {
	p, c := &s.rows[1][i], s.cells
	*p++
	clear(c.b)
}

// writes: ["x" "y"] false
//
//godpp:compile
func (s state) swapped(i int) {
	for range 2 {
		s.x[i] = s.a[i]
		s.x, s.y = s.y, s.x
	}
}

// writes: [] true
//
//godpp:compile
func (s state) onlyParameter(i int, dst []int) (int, bool) {
	s.count++
	return copy(dst, s.x), i > s.count
}

type vector []float32

// writes: [""] false
//
//godpp:compile
func (v vector) itself(i int) { v[i] *= 2 }

type padded struct {
	a int8
	_ [0]int32
	b int8
	c complex64
	d int64
	e struct{}
}

// writes: [] false
//
//godpp:compile
func layout(p padded, q *padded) (int8, int8, complex64) { return p.a, q.b, p.c }
