package krylov

import (
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/dense/micro"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// A Space is where the vectors of a solve live, and the arithmetic on them.
// The methods never read an element, so the same code runs on a CPU and a GPU.
type Space[T Number] interface {
	// OnHost reports whether Go code can read the vectors.
	OnHost() bool
	// New returns a vector with unspecified contents, which lasts as long as the space.
	New(n int) ([]T, error)
	// Copy sets dst = src. Either may be a slice on the host.
	Copy(dst, src []T) error
	// Dot returns xᴴ·y.
	Dot(x, y []T) (complex128, error)
	// Update sets y = beta·y + alpha·x. A vector whose factor is zero is not read.
	Update(y []T, beta, alpha complex128, x []T) error
	// UpdateSquare is Update, and returns the square of the new y's norm.
	UpdateSquare(y []T, beta, alpha complex128, x []T) (float64, error)
	// MulEach multiplies x by scales, element by element, into dst, which may be x.
	MulEach(dst, x, scales []T) error
}

// Host is the [Space] of a CPU policy. Its sums are grouped in fixed tiles, so
// they have the same bits for any number of workers.
type Host[T Number] struct {
	call    *call.Call
	partial []complex128 // a sum for each tile
	loans   []policy.Loan[T]
}

// NewHost returns a space that borrows from c's policy. The caller defers its Release.
func NewHost[T Number](c *call.Call) *Host[T] { return &Host[T]{call: c} }

// Release returns all the vectors.
func (h *Host[T]) Release() {
	for _, loan := range h.loans {
		loan.Return()
	}
	h.loans = nil
}

// OnHost is true.
func (h *Host[T]) OnHost() bool { return true }

// New implements [Space].
func (h *Host[T]) New(n int) ([]T, error) { return h.borrow(n), nil }

func (h *Host[T]) borrow(n int) []T {
	h.loans = append(h.loans, call.Borrow[T](h.call, n))
	return h.loans[len(h.loans)-1].Data
}

// sweep calls f on the tiles of [0, n), and returns the sum of its results, in the tiles' order.
func (h *Host[T]) sweep(n int, f func(lo, hi int) T) (sum complex128, err error) {
	const tileSize = 1 << 15
	job := policy.Job{Name: h.call.Name(), N: n, TileSize: tileSize, MinPerWorker: 4 * tileSize}
	if len(h.partial) < job.Tiles() {
		h.partial = make([]complex128, job.Tiles())
	}
	err = h.call.Policy().Run(job, func(t policy.Tile) { h.partial[t.Index] = scalar.Complex128(f(t.Lo, t.Hi)) })
	for _, part := range h.partial[:job.Tiles()] {
		sum += part
	}
	return sum, err
}

func (h *Host[T]) each(n int, f func(lo, hi int)) error {
	_, err := h.sweep(n, func(lo, hi int) T {
		f(lo, hi)
		return 0
	})
	return err
}

// Copy implements [Space].
func (h *Host[T]) Copy(dst, src []T) error {
	return h.each(len(dst), func(lo, hi int) { copy(dst[lo:hi], src[lo:]) })
}

// Dot implements [Space].
func (h *Host[T]) Dot(x, y []T) (complex128, error) {
	return h.sweep(len(x), func(lo, hi int) T { return micro.DotConj(x[lo:hi], y[lo:hi]) })
}

// Update implements [Space].
func (h *Host[T]) Update(y []T, beta, alpha complex128, x []T) error {
	return h.each(len(y), func(lo, hi int) { combine(y[lo:hi], beta, alpha, x[lo:hi]) })
}

// UpdateSquare implements [Space].
func (h *Host[T]) UpdateSquare(y []T, beta, alpha complex128, x []T) (float64, error) {
	sum, err := h.sweep(len(y), func(lo, hi int) T {
		combine(y[lo:hi], beta, alpha, x[lo:hi])
		return micro.DotConj(y[lo:hi], y[lo:hi])
	})
	return real(sum), err
}

func combine[T Number](y []T, beta, alpha complex128, x []T) {
	if beta == 0 {
		clear(y)
	} else if beta != 1 {
		micro.Scale(y, scalar.FromComplex[T](beta))
	}
	if alpha != 0 {
		micro.AddScaled(y, scalar.FromComplex[T](alpha), x)
	}
}

// MulEach implements [Space].
func (h *Host[T]) MulEach(dst, x, scales []T) error {
	return h.each(len(dst), func(lo, hi int) {
		copy(dst[lo:hi], x[lo:])
		micro.ScaleEach(dst[lo:hi], scales[lo:hi])
	})
}
