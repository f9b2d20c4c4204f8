package solver_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
	"github.com/godpp/godpp/solver/internal/gputest"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

type f64 = float64

// Every solver function that takes a policy is in one of these lists. The methods of their results are found from them.
var (
	runOnAGPU = []any{
		dense.Mul[f64], dense.MulAdd[f64], dense.MulAddConjugate[f64], dense.MulVec[f64], dense.MulVecAdd[f64], dense.MulVecAddConjugate[f64],
		dense.RankK[f64], dense.Transpose[f64], dense.ConjugateTranspose[f64], dense.SolveTriangularInPlace[f64],
		dense.Solve[f64], dense.SolveMatrix[f64], dense.LeastSquares[f64], dense.LeastSquaresMatrix[f64],
		dense.Cholesky[f64], dense.CholeskyInPlace[f64], dense.LU[f64], dense.LUInPlace[f64], dense.QR[f64], dense.QRInPlace[f64],
		dense.BunchKaufman[f64], dense.BunchKaufmanInPlace[f64], dense.SolveBatchLU[f64], dense.SolveBatchCholesky[f64], dense.SolveBatchQR[f64],
		dense.Eigen[f64], dense.Eigenvalues[f64], dense.GeneralizedEigen[f64], dense.GeneralizedEigenvalues[f64],
		dense.SVD[f64], dense.FullSVD[f64], dense.SingularValues[f64],
		sparse.MulVec[f64], sparse.MulVecTransposed[f64], sparse.MulVecConjugateTransposed[f64], sparse.MulDense[f64],
		sparse.CG[f64], sparse.BiCGStab[f64], sparse.GMRES[f64], sparse.MINRES[f64], sparse.LSQR[f64], sparse.Jacobi[f64],
		sparse.Solve[f64], sparse.SolveWith[f64], sparse.LeastSquares[f64], sparse.LeastSquaresWith[f64],
	}
	refusedOnAGPU = []any{
		dense.PivotedQR[f64], dense.SolveMixed, dense.SolveBatchTridiagonal[f64], dense.Schur[f64], dense.UnsymmetricEigenvalues[f64],
		dense.UnsymmetricEigen[f64], dense.TwoSidedEigen[f64], dense.TruncatedSVD[f64],
		sparse.FromTriplets[f64], sparse.NewAssembler[f64], sparse.Wrap[f64, int], sparse.WrapCSC[f64, int], sparse.ToCSC[f64], sparse.FromCSC[f64],
		sparse.FromDense[f64], sparse.ToDense[f64], sparse.Add[f64], sparse.Mul[f64], sparse.Transpose[f64], sparse.ConjugateTranspose[f64],
		sparse.Permute[f64], sparse.Order[f64], sparse.Match[f64], sparse.SolveTriangular[f64], sparse.BackwardError[f64], sparse.IC0[f64], sparse.ILU0[f64],
		sparse.FromBlocks[f64], sparse.Kronecker[f64], sparse.Slice[f64], sparse.Submatrix[f64], sparse.ILUT[f64], sparse.AMG[f64],
		sparse.Cholesky[f64], sparse.LDL[f64], sparse.LU[f64], sparse.QR[f64],
		sparse.AnalyzeCholesky[f64], sparse.AnalyzeLDL[f64], sparse.AnalyzeLU[f64], sparse.AnalyzeQR[f64],
		sparse.EigenNear[f64], sparse.SymmetricEigenNear[f64], sparse.CountEigenvalues[f64], sparse.TruncatedSVD[f64],
		sparse.GeneralizedEigenNear[f64], sparse.CountGeneralizedEigenvalues[f64], sparse.SymmetricEigenExtreme[f64], sparse.EigenExtreme[f64],
		refactor.New[f64], refactor.NewWith[f64], refactor.FromFactors[f64], refactor.NewBatch[f64], mtx.ReadWith[f64], mtx.WriteWith[f64],
	}
)

// listed returns the names in a list of this file, in order.
func listed(t *testing.T, list string) (names []string) {
	_, this, _, _ := runtime.Caller(0)
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Base(this), nil, 0)
	require.NoError(t, err)
	ast.Inspect(file, func(n ast.Node) bool {
		if spec, ok := n.(*ast.ValueSpec); ok && spec.Names[0].Name == list {
			for _, element := range spec.Values[0].(*ast.CompositeLit).Elts {
				name, _, _ := strings.Cut(types.ExprString(element), "[")
				names = append(names, name)
			}
		}
		return true
	})
	return names
}

func TestEverySolverIsListed(t *testing.T) {
	files, err := filepath.Glob("*/*.go")
	require.NoError(t, err)
	var exported []string
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			f, ok := declaration.(*ast.FuncDecl)
			if ok && f.Recv == nil && f.Name.IsExported() && f.Type.Params.NumFields() > 1 && types.ExprString(f.Type.Params.List[0].Type) == "policy.Policy" {
				exported = append(exported, file.Name.Name+"."+f.Name.Name)
			}
		}
	}
	require.ElementsMatch(t, exported, append(listed(t, "runOnAGPU"), listed(t, "refusedOnAGPU")...))
}

// A function is one that takes a policy, or a method of a new result of one.
type function struct {
	name string
	get  func() reflect.Value
	runs bool
}

func everyFunction(t *testing.T) []function {
	all := map[string]function{}
	var add func(f function)
	add = func(f function) {
		all[f.name] = f
		results, _, err := f.call(policy.Seq, nil)
		require.NoError(t, err, f.name)
		if len(results) == 0 || f.name == "sparse.Kronecker" { // whose result has another order
			return
		}
		for method := range results[0].Type().Methods() {
			bound := results[0].MethodByName(method.Name).Type()
			if method.IsExported() && bound.NumIn() > 0 && bound.In(0) == reflect.TypeFor[policy.Policy]() && !strings.HasSuffix(f.name, "."+method.Name) {
				_, isMatrix := results[0].Interface().(*sparse.CSR[f64])
				add(function{f.name + "." + method.Name, func() reflect.Value {
					results, _, _ := f.call(policy.Seq, nil)
					return results[0].MethodByName(method.Name)
				}, f.runs || isMatrix})
			}
		}
	}
	for list, funcs := range map[string][]any{"runOnAGPU": runOnAGPU, "refusedOnAGPU": refusedOnAGPU} {
		for i, name := range listed(t, list) {
			add(function{name, func() reflect.Value { return reflect.ValueOf(funcs[i]) }, list == "runOnAGPU"})
		}
	}
	return slices.Collect(maps.Values(all))
}

// An arguments makes those of one call, for a diagonal system of order 3.
type arguments struct {
	name     string
	place    func(slot int, xs any) any // may move a slice to a GPU
	slices   []any                      // as they were placed
	integers int
}

func slice[T any](a *arguments, xs ...T) []T {
	if a.place != nil {
		xs = a.place(len(a.slices), xs).([]T)
	}
	a.slices = append(a.slices, xs)
	return xs
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (a *arguments) is(endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(a.name, ending) })
}

func (a *arguments) of(kind reflect.Type, position int) any {
	diagonal, indices := []f64{2, 0, 0, 0, 3, 0, 0, 0, 4}, []int{0, 1, 2}
	matrix := must(sparse.FromTriplets(policy.Seq, 3, 3, indices, indices, []f64{2, 3, 4}))
	switch reflect.New(kind).Interface().(type) {
	case *[]f64:
		return slice(a, 2., 3, 4)
	case *[][]f64:
		return [][]f64{slice(a, 2., 3, 4)}
	case *[]bool:
		return slice(a, false, true, false)
	case *[]int:
		if a.integers++; a.is("Wrap", "WrapCSC") && a.integers == 1 {
			indices = append(indices, 3)
		} else if a.is("Ranks") {
			indices = indices[:1]
		}
		return slice(a, indices...)
	case *dense.Matrix[f64]:
		diagonal[0] += f64(position) // so that a pencil has distinct eigenvalues
		diagonal[4] += f64(3 * position)
		return dense.New(3, 3, slice(a, diagonal...))
	case *dense.Batch[f64]:
		return dense.Batch[f64]{Count: 1, Rows: 3, Cols: 3, Data: slice(a, diagonal...)}
	case *dense.TridiagonalBatch[f64]:
		return dense.TridiagonalBatch[f64]{Count: 1, N: 3, Lower: slice(a, 0., 0), Diagonal: slice(a, 2., 3, 4), Upper: slice(a, 0., 0)}
	case **sparse.CSR[f64], *sparse.Operator[f64]:
		if a.is("FromFactors") && position == 2 {
			return must(matrix.WithValues(slice(a, 1., 1, 1)))
		}
		return must(matrix.WithValues(slice(a, 2., 3, 4)))
	case *[][]*sparse.CSR[f64]:
		return [][]*sparse.CSR[f64]{{must(matrix.WithValues(slice(a, 2., 3, 4)))}}
	case **sparse.CSC[f64]:
		return must(sparse.ToCSC(policy.Seq, matrix))
	case **refactor.Solver[f64]:
		return must(refactor.New(policy.Seq, matrix))
	case *sparse.Options:
		return sparse.Options{Permutation: slice(a, indices...)}
	case *io.Reader:
		return strings.NewReader("%%MatrixMarket matrix coordinate real general\n3 3 3\n1 1 2\n2 2 3\n3 3 4\n")
	case *io.Writer:
		return io.Discard
	case *int:
		if a.is("Slice") { // the whole matrix
			return 3 * (position % 2)
		} else if a.is("Triplets", "Assembler", "Wrap", "WrapCSC", "Extreme") {
			return 3
		}
		return 1
	case *f64:
		return 0.5
	}
	return reflect.Zero(kind).Interface()
}

// call returns the results but the error, and the slices in the arguments. It turns a fault into an error.
func (f function) call(p policy.Policy, place func(slot int, xs any) any) (results []reflect.Value, placed []any, err error) {
	callee, a, in := f.get(), &arguments{name: f.name, place: place}, []reflect.Value{reflect.ValueOf(p)}
	for i := 1; i < callee.Type().NumIn(); i++ {
		in = append(in, reflect.ValueOf(a.of(callee.Type().In(i), i)))
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			placed, err = a.slices, fmt.Errorf("panic: %v", fault)
		}
	}()
	out := callee.Call(in)
	err, _ = out[len(out)-1].Interface().(error)
	return out[:len(out)-1], a.slices, err
}

// moving returns the placement that moves one slice to the GPU p, or for a slot of -1, all those of floats.
func moving(t *testing.T, p policy.Policy, only int, freed bool) func(int, any) any {
	return func(slot int, xs any) any {
		if _, isFloat := xs.([]f64); slot != only && (only >= 0 || !isFloat) {
			return xs
		}
		switch xs := xs.(type) {
		case []int:
			return moved(t, p, xs, freed)
		case []bool:
			return moved(t, p, xs, freed)
		}
		return moved(t, p, xs.([]f64), freed)
	}
}

func moved[T any](t *testing.T, p policy.Policy, xs []T, freed bool) []T {
	if xs = gputest.Resident(t, p, xs); freed {
		require.NoError(t, backend.To(p, "test").Free(backend.Of(xs)))
	}
	return xs
}

// magnitudes returns those of the floats in a call's results and arguments. The signs of vectors may differ.
func magnitudes(t *testing.T, p policy.Policy, results []reflect.Value, placed []any) (all []f64) {
	for _, result := range results {
		placed = append(placed, result.Interface())
	}
	for _, value := range placed {
		switch value := value.(type) {
		case f64:
			all = append(all, value)
		case []f64:
			all = append(all, gputest.Fetch(t, p, value)...)
		case dense.Matrix[f64]:
			all = append(all, value.Data...)
		case dense.EigenFactors[f64]:
			all = slices.Concat(all, value.Values, value.Vectors.Data)
		case dense.SVDFactors[f64]:
			all = slices.Concat(all, value.Values, value.U.Data, value.V.Data)
		}
	}
	for i, x := range all {
		all[i] = math.Abs(x)
	}
	return all
}

func TestEverySolverRunsOnAGPUOrRefuses(t *testing.T) {
	gpu := gputest.Policy(t)
	for _, f := range everyFunction(t) {
		results, placed, _ := f.call(policy.Seq, nil)
		want := magnitudes(t, gpu, results, placed)
		for slot := -1; slot <= len(placed); slot++ {
			results, now, err := f.call(gpu, moving(t, gpu, slot, false))
			switch {
			case !f.runs:
				require.ErrorIs(t, err, errors.ErrUnsupported, "%s with slice %d resident", f.name, slot)
			case slot >= 0 && slot < len(placed) && reflect.TypeOf(placed[slot]) == reflect.TypeFor[[]int]():
				require.ErrorIs(t, err, policy.ErrInvalid, "the host reads the indices of %s", f.name)
			default:
				require.NoError(t, err, "%s with slice %d resident", f.name, slot)
				assert.InDeltaSlice(t, want, magnitudes(t, gpu, results, now), 1e-7, "%s with slice %d resident", f.name, slot)
			}
		}
	}
}

func TestMemoryOutOfReachIsRefused(t *testing.T) {
	gpu := gputest.Policy(t)
	other, elsewhere := gputest.New(t)
	for _, f := range everyFunction(t) {
		_, before, _ := f.call(policy.On(nil), nil) // which fails, and so writes nothing
		refuses := func(why string, cause error, slot int, p policy.Policy, place func(int, any) any) {
			_, now, err := f.call(p, place)
			require.ErrorIs(t, err, cause, "%s with slice %d %s", f.name, slot, why)
			for k := range now {
				if k != slot {
					assert.Equal(t, before[k], now[k], "%s with slice %d %s", f.name, slot, why)
				}
			}
		}
		for slot := range before {
			refuses("resident", policy.ErrInvalid, slot, policy.Seq, moving(t, gpu, slot, false))
			refuses("freed", policy.ErrInvalid, slot, policy.Seq, moving(t, gpu, slot, true))
			if f.runs {
				refuses("on another GPU", policy.ErrInvalid, slot, elsewhere, moving(t, gpu, slot, false))
				refuses("freed, on a GPU", policy.ErrInvalid, slot, gpu, moving(t, gpu, slot, true))
			}
		}
		if other.Full.Store(true); f.runs {
			refuses("and a full card", device.ErrOutOfMemory, -1, elsewhere, nil)
		}
		other.Full.Store(false)
	}
}
