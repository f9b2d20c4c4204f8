package csr

import (
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/dense/micro"
)

// The errors that only sparse solvers give. Package sparse documents them.
var (
	ErrPatternChanged = fmt.Errorf("%w: the pattern is not the one that was analyzed", check.ErrInvalid)
	ErrNotSymmetric   = fmt.Errorf("%w: matrix is not symmetric", check.ErrInvalid)
	ErrMemoryLimit    = errors.New("factor is larger than the memory limit")
)

// Square refuses a matrix that is nil or not square.
func Square[T any](fn string, a *Matrix[T]) error {
	if a != nil && a.Rows != a.Cols {
		return check.Invalid(fn, "a is %dx%d, which is not square", a.Rows, a.Cols)
	}
	return check.NotNil(fn, "a", a == nil)
}

// Length refuses a vector that does not have n elements.
func Length[T any](fn, name string, v []T, n int) error {
	if len(v) != n {
		return check.Invalid(fn, "len(%s) is %d but must be %d", name, len(v), n)
	}
	return nil
}

// SamePattern refuses a matrix that is nil or does not have the pattern want.
func SamePattern[T any](fn string, a *Matrix[T], want *Pattern) error {
	if a != nil && !a.Equal(want) {
		return fmt.Errorf("%s: %w: a is %dx%d with %d entries, and that was %dx%d with %d",
			fn, ErrPatternChanged, a.Rows, a.Cols, len(a.Idx), want.Rows, want.Cols, len(want.Idx))
	}
	return check.NotNil(fn, "a", a == nil)
}

// Permutation returns perm as 32-bit indices, or refuses it if it is not a
// permutation of 0 to n-1. Nil stands for the identity.
func Permutation(fn, name string, perm []int, n int) ([]int32, error) {
	if perm == nil {
		return Identity(n), nil
	}
	if err := Length(fn, name, perm, n); err != nil {
		return nil, err
	}
	narrow, seen := make([]int32, n), make([]bool, n)
	for k, i := range perm {
		if i < 0 || i >= n {
			return nil, check.Invalid(fn, "%s[%d] is %d, outside [0, %d)", name, k, i, n)
		}
		if seen[i] {
			return nil, check.Invalid(fn, "%s[%d] is %d, which it holds twice", name, k, i)
		}
		narrow[k], seen[i] = int32(i), true
	}
	return narrow, nil
}

func firstNotFinite[T Float](v []T) int {
	for k, x := range v {
		if x-x != 0 {
			return k
		}
	}
	return None
}

// FiniteVector refuses a NaN or an infinity in v.
func FiniteVector[T Float](fn, name string, v []T) error {
	if k := firstNotFinite(v); k != None {
		return fmt.Errorf("%s: %w: %s[%d] is %v", fn, solver.ErrNotFinite, name, k, v[k])
	}
	return nil
}

// Finite refuses a NaN or an infinity in a.
func Finite[T Float](fn string, a *Matrix[T]) error {
	k := firstNotFinite(a.Val)
	if k == None {
		return nil
	}
	row := sort.SearchInts(a.Ptr, k+1) - 1
	return AtColumn(fn, a.Idx[k], fmt.Errorf("%w: %v in row %d", solver.ErrNotFinite, a.Val[k], row))
}

// AtColumn places an error at a column of the caller's matrix.
func AtColumn(fn string, column int32, cause error) error {
	return &solver.ColumnError{Func: fn, Column: int(column), Err: cause}
}

// symmetrySlack is how far, in units of rounding, an entry may be from its
// mirror image. Two sums of the same terms in different orders differ so much.
const symmetrySlack = 16

// Symmetric refuses a square matrix that differs from its transpose by more
// than rounding. An entry that is not stored counts as zero.
func Symmetric[T Float](fn string, a *Matrix[T]) error {
	if mirrors(&a.Pattern, a.Val) {
		return nil
	}
	slack := symmetrySlack * micro.Epsilon[T]()
	for i := range a.Rows {
		for k, j := range a.Row(i) {
			x, y := a.RowValues(i)[k], a.At(int(j), i)
			gap := Abs(x - y)
			if gap > slack*Abs(x) && gap > slack*math.Sqrt(Abs(a.At(i, i)))*math.Sqrt(Abs(a.At(int(j), int(j)))) {
				return fmt.Errorf("%s: %w: entry (%d, %d) is %v but entry (%d, %d) is %v", fn, ErrNotSymmetric, i, j, x, j, i, y)
			}
		}
	}
	return nil
}

// Solve calls solve with a solution x and a right-hand side b. It refuses the
// wrong lengths, an overlap other than x being b, and a b or x that is not finite.
func Solve[T Float](fn string, p policy.Policy, x []T, unknowns int, b []T, equations int, solve func(p policy.Policy, x, b []T) error) error {
	err := check.First(Enter(fn, p), Length(fn, "b", b, equations), Length(fn, "x", x, unknowns),
		check.InPlaceOrDisjoint(fn, "x", x, "b", b), FiniteVector(fn, "b", b))
	if err == nil {
		err = solve(p, x, b)
	}
	if err != nil {
		return err
	}
	return FiniteVector(fn, "the solution overflows, and x", x)
}

// Refilled refuses a matrix that is not finite values in the pattern want.
func Refilled[T Float](fn string, a *Matrix[T], want *Pattern) error {
	if err := SamePattern(fn, a, want); err != nil {
		return err
	}
	return Finite(fn, a)
}

// FiniteSquare refuses what [Square] and [Finite] do.
func FiniteSquare[T Float](fn string, a *Matrix[T]) error {
	if err := Square(fn, a); err != nil {
		return err
	}
	return Finite(fn, a)
}
