package sparse

import (
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/internal/sparse/ordering"
)

var (
	// ErrPatternChanged means that a matrix does not have the pattern that an
	// analysis, an assembler or a refactoring solver was made for. It wraps policy.ErrInvalid.
	ErrPatternChanged = csr.ErrPatternChanged
	// ErrNotSymmetric means that a matrix differs from its transpose by more than
	// rounding. Both triangles must be stored. It wraps policy.ErrInvalid.
	ErrNotSymmetric = csr.ErrNotSymmetric
	// ErrMemoryLimit means that a factor would be larger than [Options.MemoryLimit], or
	// that the machine cannot hold it together with the temporary memory that makes it.
	ErrMemoryLimit = call.ErrMemoryLimit
)

// Options adjusts the direct solvers. The zero value gives the defaults.
type Options struct {
	// Method is the factorization that [SolveWith] uses. Other functions ignore it.
	Method Method
	// Ordering is the way to order the columns.
	Ordering Ordering
	// Permutation, if not nil, lists the columns in the order to eliminate them, in
	// place of Ordering. A solver may rearrange it in ways that add no fill.
	Permutation []int
	// PivotThreshold, in (0, 1], is how small a pivot of LU or LDL may be, beside the
	// largest entry in its scaled column. 1 is partial pivoting; LDL uses at most 0.2.
	// With zero, they start from 0.01 or 0.1, and tighten that until the entries stay small.
	// Under [OrderColumnAMD] LU prefers a sparser row whose entry passes both the threshold and 0.1.
	PivotThreshold float64
	// RankTolerance makes QR drop a column when the part of it outside the span
	// of those before is at most this share of its norm. With zero, it drops one
	// only if that part is rounding error. If negative, only exact dependence counts.
	RankTolerance float64
	// MemoryLimit is the most bytes that a factor may take. With zero it is 1 TiB, or on Linux
	// the memory of the machine or container, with its swap, if that is less.
	MemoryLimit int64

	unreported bool // whether nobody will read the report, whose condition number costs several solves

	_ struct{}
}

// valid refuses options that have no meaning. It does not read the permutation.
func (o Options) valid(fn string) error {
	switch {
	case o.Method < MethodAuto || o.Method > MethodLDL:
		return check.Invalid(fn, "Method is %d, which has no meaning", int(o.Method))
	case !(o.RankTolerance < 1):
		return check.Invalid(fn, "RankTolerance is %v, not below 1", o.RankTolerance)
	}
	return o.settings().Valid(fn)
}

// resolve is [ordering.Settings.Resolve] for valid options.
func (o Options) resolve(c *call.Call, n int) (ordering.Method, []int32, error) {
	return o.settings().Resolve(c, n)
}

func (o Options) settings() ordering.Settings {
	return ordering.Settings{
		Ordering: ordering.Method(o.Ordering), Permutation: o.Permutation, PivotThreshold: o.PivotThreshold, MemoryLimit: o.MemoryLimit,
	}
}

// A Method is a factorization.
type Method int

// The methods.
const (
	// MethodAuto takes QR for a rectangular matrix, Cholesky for one that turns out positive
	// definite, LDL for any other that is symmetric or Hermitian, and otherwise LU. If LDL
	// fails it goes on to LU, and if LU is unstable, to QR.
	MethodAuto Method = iota
	MethodCholesky
	MethodLU
	MethodQR
	// MethodLDL takes a Hermitian matrix, or a complex one that equals its transpose.
	MethodLDL
)

// String returns "auto", "Cholesky", "LU", "QR" or "LDL".
func (m Method) String() string {
	return nameOf("Method", int(m), "auto", "Cholesky", "LU", "QR", "LDL")
}

func nameOf(kind string, value int, names ...string) string {
	if value < 0 || value >= len(names) {
		return fmt.Sprintf("%s(%d)", kind, value)
	}
	return names[value]
}

// Stats describes a factorization.
type Stats struct {
	Method   Method
	Ordering Ordering // the one that was used; OrderNatural for a given permutation
	Entries  int64    // in L for Cholesky and LDL, in all the factors for LU, in R for QR
	Bytes    int64    // the factors' size, with their indices and the zeros that pad dense blocks
	Flops    float64  // floating-point operations to factor
	Rank     int      // as QR found it; for the others, the number of rows

	_ struct{}
}
