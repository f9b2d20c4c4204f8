package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit/testmatrix"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

type sparseMatrix = *sparse.CSR[float64]

// sparseInputs are made only for the benchmarks that -bench selects.
var sparseInputs = map[string]func() *testmatrix.Triplets{
	"200x200":   func() *testmatrix.Triplets { return testmatrix.Laplacian(200, 200) },
	"500x500":   func() *testmatrix.Triplets { return testmatrix.Laplacian(500, 500) },
	"1000x1000": func() *testmatrix.Triplets { return testmatrix.Laplacian(1000, 1000) },
	"40x40x40":  func() *testmatrix.Triplets { return testmatrix.Laplacian(40, 40, 40) },
	"random":    func() *testmatrix.Triplets { return testmatrix.Random(1, 250_000, 250_000, 8) },
	"powerlaw":  func() *testmatrix.Triplets { return testmatrix.PowerLaw(1, 400_000) },
}

// sparseOn runs f for each named matrix, with a vector of ones.
func sparseOn(b *testing.B, f func(b *testing.B, a sparseMatrix, ones []float64), names ...string) {
	for _, name := range names {
		b.Run("matrix="+name, func(b *testing.B) {
			t := sparseInputs[name]()
			a, err := sparse.FromTriplets(policy.Par, t.Rows, t.Cols, t.I, t.J, t.V)
			require.NoError(b, err)
			f(b, a, slices.Repeat([]float64{1}, t.Cols))
		})
	}
}

func sparsePolicies(b *testing.B, bytes int, f func(p policy.Policy) error) {
	for _, p := range []policy.Policy{policy.Seq, policy.Par, policy.Device} {
		sparseTime(b, "policy="+p.String(), bytes, func() error { return f(p) })
	}
}

func sparseTime(b *testing.B, name string, bytes int, f func() error) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		b.SetBytes(int64(bytes))
		for b.Loop() {
			if err := f(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkSparseMulVec(b *testing.B) {
	sparseOn(b, func(b *testing.B, a sparseMatrix, x []float64) {
		y := make([]float64, len(x))
		sparsePolicies(b, 0, func(p policy.Policy) error { return sparse.MulVec(p, y, a, x) })

		offsets, wide, values := a.Arrays()
		columns := make([]int32, len(wide)) // as compact as the library's own
		for k, j := range wide {
			columns[k] = int32(j)
		}
		sparseTime(b, "policy=go", 0, func() error {
			sparsePlainMulVec(y, offsets, columns, values, x)
			return nil
		})
	}, "1000x1000", "random", "powerlaw")
}

func sparsePlainMulVec(y []float64, offsets []int, columns []int32, values, x []float64) {
	for i := range y {
		sum := 0.0
		for k := offsets[i]; k < offsets[i+1]; k++ {
			sum += values[k] * x[columns[k]]
		}
		y[i] = sum
	}
}

func BenchmarkSparseAssemble(b *testing.B) {
	t := sparseInputs["random"]()
	b.Run("from=triplets", func(b *testing.B) {
		sparsePolicies(b, 0, func(p policy.Policy) error {
			return denseError(sparse.FromTriplets(p, t.Rows, t.Cols, t.I, t.J, t.V))
		})
	})
	b.Run("from=assembler", func(b *testing.B) {
		s, err := sparse.NewAssembler[float64](policy.Par, t.Rows, t.Cols, t.I, t.J)
		require.NoError(b, err)
		a := s.NewMatrix()
		sparsePolicies(b, 0, func(p policy.Policy) error { return s.Fill(p, a, t.V) })
	})
}

// The plain loop only collects triplets, while the library also assembles them.
func BenchmarkSparseRead(b *testing.B) {
	sparseOn(b, func(b *testing.B, a sparseMatrix, _ []float64) {
		var file bytes.Buffer
		require.NoError(b, mtx.Write(&file, a))
		sparsePolicies(b, file.Len(), func(p policy.Policy) error {
			return denseError(mtx.ReadWith[float64](p, bytes.NewReader(file.Bytes()), mtx.ReadOptions{}))
		})
		sparseTime(b, "policy=go", file.Len(), func() error { return denseError(sparsePlainRead(file.Bytes())) })
	}, "500x500", "random")
}

func sparsePlainRead(file []byte) (t testmatrix.Triplets, err error) {
	for lines := bufio.NewScanner(bytes.NewReader(file)); lines.Scan(); {
		words := strings.Fields(lines.Text())
		if len(words) != 3 {
			continue
		}
		i, errI := strconv.Atoi(words[0])
		j, errJ := strconv.Atoi(words[1])
		v, errV := strconv.ParseFloat(words[2], 64)
		if errI != nil || errJ != nil || errV != nil {
			return t, fmt.Errorf("bad line %q", lines.Text())
		}
		t.Add(i-1, j-1, v)
	}
	return t, nil
}

func BenchmarkSparseSolve(b *testing.B) {
	for _, c := range []struct {
		method sparse.Method
		names  []string
	}{
		{sparse.MethodCholesky, []string{"500x500", "40x40x40", "1000x1000"}},
		{sparse.MethodLU, []string{"200x200"}},
		{sparse.MethodQR, []string{"200x200"}},
	} {
		b.Run("method="+c.method.String(), func(b *testing.B) {
			sparseOn(b, func(b *testing.B, a sparseMatrix, ones []float64) {
				sparsePolicies(b, 0, func(p policy.Policy) error {
					_, _, err := sparse.SolveWith(p, a, ones, sparse.Options{Method: c.method})
					return err
				})
			}, c.names...)
		})
	}
}

func BenchmarkSparseRefactor(b *testing.B) {
	sparseOn(b, func(b *testing.B, a sparseMatrix, _ []float64) {
		s, err := refactor.New(policy.Par, a)
		require.NoError(b, err)
		sparseTime(b, "systems=1", 0, func() error { return s.Refactor(policy.Par, a) })
		b.Run("systems=4", func(b *testing.B) {
			batch, err := refactor.NewBatch(policy.Par, s, 4)
			require.NoError(b, err)
			values := slices.Repeat([][]float64{a.Values()}, 4)
			sparsePolicies(b, 0, func(p policy.Policy) error { return batch.Refactor(p, nil, values) })
		})
	}, "200x200")
}

func BenchmarkSparseCG(b *testing.B) {
	sparseOn(b, func(b *testing.B, a sparseMatrix, ones []float64) {
		x := make([]float64, len(ones))
		sparsePolicies(b, 0, func(p policy.Policy) error {
			clear(x)
			return denseError(sparse.CG(p, x, a, ones, sparse.IterativeOptions[float64]{}))
		})
	}, "40x40x40")
}
