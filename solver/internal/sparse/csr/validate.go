package csr

import (
	"fmt"
	"math"
	"sort"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
)

// The errors that only sparse solvers give. Package sparse documents them.
var (
	ErrPatternChanged = fmt.Errorf("%w: the pattern is not the one that was analyzed", check.ErrInvalid)
	ErrNotSymmetric   = fmt.Errorf("%w: matrix is not symmetric", check.ErrInvalid)
)

// Readable refuses a matrix that is nil, or whose values are on a GPU.
func Readable[T any](fn, name string, a *Matrix[T]) error {
	if a == nil {
		return check.NotNil(fn, name, true)
	}
	if !call.IsResident(a.Val) { // which spares building the name
		return nil
	}
	return call.OnHost(fn, name+".Values()", a.Val)
}

// Square refuses a matrix that is not square or not [Readable].
func Square[T any](fn string, a *Matrix[T]) error {
	if a != nil && a.Rows != a.Cols {
		return check.Invalid(fn, "a is %dx%d, which is not square", a.Rows, a.Cols)
	}
	return Readable(fn, "a", a)
}

// Length refuses a vector that does not have n elements, or is on a GPU.
func Length[T any](fn, name string, v []T, n int) error {
	if len(v) != n {
		return check.Invalid(fn, "len(%s) is %d but must be %d", name, len(v), n)
	}
	return call.OnHost(fn, name, v)
}

// SamePattern refuses a matrix that is nil or does not have the pattern want.
func SamePattern[T any](fn string, a *Matrix[T], want *Pattern) error {
	if a != nil && !a.Equal(want) {
		return fmt.Errorf("%s: %w: a is %dx%d with %d entries, and that was %dx%d with %d",
			fn, ErrPatternChanged, a.Rows, a.Cols, len(a.Idx), want.Rows, want.Cols, len(want.Idx))
	}
	return Readable(fn, "a", a)
}

// Permutation returns perm as 32-bit indices, or refuses it if it is not a
// permutation of 0 to n-1. Nil stands for the identity.
func Permutation(c *call.Call, name string, perm []int, n int) ([]int32, error) {
	fn := c.Name()
	if perm == nil {
		return Identity(nil, n), nil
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

func firstNotFinite[T Number](v []T) int {
	for k, x := range v {
		if x-x != 0 {
			return k
		}
	}
	return None
}

// FiniteVector refuses a NaN or an infinity in v.
func FiniteVector[T Number](c *call.Call, name string, v []T) error {
	if k := firstNotFinite(v); k != None {
		return fmt.Errorf("%s: %w: %s[%d] is %v", c.Name(), solver.ErrNotFinite, name, k, v[k])
	}
	return nil
}

// Finite refuses a NaN or an infinity in a.
func Finite[T Number](c *call.Call, a *Matrix[T]) error {
	for lo := 0; lo < len(a.Val); lo += call.PollWork {
		if lo > 0 && c.Err() != nil {
			return c.Err()
		}
		if k := firstNotFinite(a.Val[lo:][:min(call.PollWork, len(a.Val)-lo)]); k != None {
			k += lo
			row := sort.SearchInts(a.Ptr, k+1) - 1
			return AtColumn(c.Name(), a.Idx[k], fmt.Errorf("%w: %v in row %d", solver.ErrNotFinite, a.Val[k], row))
		}
	}
	return nil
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
func Symmetric[T Number](c *call.Call, a *Matrix[T]) error { return nearMirror(c, a, false) }

// Hermitian is [Symmetric] for the conjugate transpose, and so the same for a real matrix.
func Hermitian[T Number](c *call.Call, a *Matrix[T]) error {
	return nearMirror(c, a, scalar.IsComplex[T]())
}

func nearMirror[T Number](c *call.Call, a *Matrix[T], conjugate bool) error {
	if !conjugate && Mirrors(c, a) {
		return nil
	}
	slack := symmetrySlack * scalar.Epsilon[T]()
	for i := range a.Rows {
		if err := c.Spend(len(a.Row(i))); err != nil {
			return err
		}
		for k, j := range a.Row(i) {
			x, y := a.RowValues(i)[k], a.At(int(j), i)
			image, need := y, ""
			if conjugate {
				image, need = scalar.Conj(y), ", and must be its conjugate"
			}
			if gap := scalar.Abs1(x - image); gap > slack*scalar.Abs1(x) && gap > slack*termSize(a, i, int(j)) {
				return fmt.Errorf("%s: %w: entry (%d, %d) is %v but entry (%d, %d) is %v%s", c.Name(), ErrNotSymmetric, i, j, x, j, i, y, need)
			}
		}
	}
	return nil
}

// termSize estimates, from the diagonal, the size of terms that may have cancelled in entry
// (i, j). The limit keeps a penalty on one row from making the other's entries pass for rounding.
func termSize[T Number](a *Matrix[T], i, j int) float64 {
	first, second := scalar.Abs1(a.At(i, i)), scalar.Abs1(a.At(j, j))
	return min(math.Sqrt(first)*math.Sqrt(second), min(first, second)/math.Cbrt(scalar.Epsilon[T]()))
}

// Batch refuses anything but count vectors of n elements each.
func Batch[T any](c *call.Call, name string, vectors [][]T, count, n int) error {
	for k, v := range vectors {
		if len(v) != n {
			return check.Invalid(c.Name(), "len(%s[%d]) is %d but must be %d", name, k, len(v), n)
		}
		if err := call.OnHost(c.Name(), name, v); err != nil {
			return err
		}
	}
	return Length(c.Name(), name, vectors, count)
}

// BeginFinite is [call.Begin] for a function of a, and refuses one that is nil or not finite.
func BeginFinite[T Number](p policy.Policy, fn string, a *Matrix[T], refusals ...error) (*call.Call, error) {
	c, err := call.Begin(p, fn, Readable(fn, "a", a), check.First(refusals...))
	if err != nil {
		return nil, err
	}
	return c, Finite(c, a)
}

// BeginSquare is [BeginFinite] for a square matrix.
func BeginSquare[T Number](p policy.Policy, fn string, a *Matrix[T], refusals ...error) (*call.Call, error) {
	return BeginFinite(p, fn, a, check.First(refusals...), Square(fn, a))
}

// BeginSymmetric is [BeginFinite] for a symmetric matrix.
func BeginSymmetric[T Number](p policy.Policy, fn string, a *Matrix[T], refusals ...error) (*call.Call, error) {
	c, err := BeginSquare(p, fn, a, refusals...)
	if err != nil {
		return nil, err
	}
	return c, Symmetric(c, a)
}

// BeginHermitian is [BeginFinite] for a Hermitian matrix, such as a real symmetric one.
func BeginHermitian[T Number](p policy.Policy, fn string, a *Matrix[T], refusals ...error) (*call.Call, error) {
	c, err := BeginSquare(p, fn, a, refusals...)
	if err != nil {
		return nil, err
	}
	return c, Hermitian(c, a)
}

// A SolveFunc sets x to the solution for the right-hand side b. x may start where b does.
type SolveFunc[T Number] = func(c call.Call, x, b []T) error

// ValidVectors refuses a solution x and a right-hand side b of the wrong lengths, or an overlap other than x being b.
func ValidVectors[T Number](fn string, x []T, unknowns int, b []T, equations int) error {
	return check.First(Length(fn, "b", b, equations), Length(fn, "x", x, unknowns), check.InPlaceOrDisjoint(fn, "x", x, "b", b))
}

// Solve calls solve on valid vectors. It refuses a b or x that is not finite.
func Solve[T Number](c *call.Call, x, b []T, solve SolveFunc[T]) error {
	if err := FiniteVector(c, "b", b); err != nil {
		return err
	}
	if err := solve(*c, x, b); err != nil {
		return err
	}
	return FiniteVector(c, "the solution overflows, and x", x)
}
