// Command spmv multiplies a sparse matrix by a vector with one segmented scan,
// as in CUDPP: the work is shared by entries, however uneven the rows are. The
// file is in Matrix Market format.
package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
	"github.com/godpp/godpp/vector"
)

func main() { demo.Main("spmv [flags] [matrix.mtx]", run) }

func run(p policy.Policy, file string) (string, error) {
	a, err := matrix(p, file)
	if err != nil {
		return "", err
	}
	rows, cols := a.Dims()
	offsets, columns, values := a.Arrays()
	if slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
		return "", fmt.Errorf("%s has an entry that is not finite", file)
	}
	x, y, sums := make([]float64, cols), make([]float64, rows), make([]float64, len(values))
	demo.Check(vector.FillUniform(p, x, -1, 1, 1))

	demo.Check(vector.Transform2(p, sums, values, columns, func(v float64, j int) float64 { return v * x[j] }))
	demo.Check(scan.InclusiveByOffsets(p, sums, sums, offsets, op.Sum[float64]()))
	demo.Check(vector.Transform2(p, y, offsets[:rows], offsets[1:], func(start, end int) float64 {
		if start == end {
			return 0
		}
		return sums[end-1] // a row's sum is at its last entry
	}))

	agrees, norm := true, 0.0
	for i, got := range y {
		want, size := 0.0, 0.0
		for j, v := range a.Row(i) {
			want, size = want+v*x[j], size+math.Abs(v*x[j])
		}
		agrees, norm = agrees && math.Abs(got-want) <= 1e-10*size, math.Hypot(norm, got)
	}
	return demo.Checked(agrees, "A is %d by %d with %d entries; for a random x, |Ax| is %.6g.", rows, cols, len(values), norm)
}

// matrix reads the file, or makes a matrix with a few long rows and many short and empty ones.
func matrix(p policy.Policy, file string) (*sparse.CSR[float64], error) {
	if file != "" {
		return mtx.ReadFile(file)
	}
	const n, entries = 50_000, 300_000
	i, j, v := make([]int, entries), make([]int, entries), make([]float64, entries)
	demo.Check(vector.FillUniform(p, v, 0, 1, 2))
	demo.Check(vector.Transform(p, i, v, func(u float64) int { return int(math.Pow(u, 8) * n) }))
	demo.Check(vector.FillUniform(p, j, 0, n, 3))
	return sparse.FromTriplets(p, n, n, i, j, v)
}
