package dense_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver"
	"github.com/godpp/godpp/solver/dense"
)

func ExampleMul() {
	a := dense.New(2, 3, []float32{1, 2, 3, 4, 5, 6})
	b := dense.New(3, 2, []float32{1, 0, 0, 1, 1, 1})
	c := dense.New[float32](2, 2, nil)
	if err := dense.Mul(policy.Par, c, a, b); err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Row(0), c.Row(1))
	// Output: [4 5] [10 11]
}

func ExampleSolve() {
	x, err := dense.Solve(policy.Par, dense.New(2, 2, []float64{2, 1, 1, 3}), []float64{4, 7})
	fmt.Println(x, err)

	_, err = dense.Solve(policy.Par, dense.New(2, 2, []float64{2, 2, 2, 2}), []float64{4, 7})
	fmt.Println(err)
	// Output:
	// [1 2] <nil>
	// dense.Solve: matrix is singular at column 1
}

func ExampleSolveMixed() {
	x, how, err := dense.SolveMixed(policy.Par, dense.New(2, 2, []float64{0.3, 0.1, 0.1, 0.7}), []float64{0.5, 1.5})
	fmt.Printf("%.13f %v %v\n", x, how.FellBack, err)
	// Output: [1.0000000000000 2.0000000000000] false <nil>
}

func ExampleLeastSquares() {
	// The line through (0, 1), (1, 2) and (2, 6), as nearly as can be.
	a := dense.New(3, 2, []float64{1, 0, 1, 1, 1, 2})
	line, err := dense.LeastSquares(policy.Par, a, []float64{1, 2, 6})
	fmt.Printf("%.2f %v\n", line, err)
	// Output: [0.50 2.50] <nil>
}

func ExampleCholesky() {
	f, err := dense.Cholesky(policy.Par, dense.New(2, 2, []float64{4, 2, 2, 10}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.U().Data, f.Det())
	fmt.Println(f.Solve(policy.Par, []float64{6, 12}))
	// Output:
	// [2 1 0 3] 36
	// [1 1] <nil>
}

func ExampleLU() {
	ctx := solver.WithProgress(context.Background(), func(p solver.Progress) { fmt.Println(p.Func, p.Done, "of", p.Total) })
	f, err := dense.LU(policy.Par.WithContext(ctx), dense.New(2, 2, []float64{1, 3, 2, 4}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Permutation(), f.L().Data, f.U().Data)
	// Output:
	// dense.LU 2 of 2
	// [1 0] [1 0 0.5 1] [2 4 0 1]
}

func ExamplePivotedQR() {
	f, err := dense.PivotedQR(policy.Par, dense.New(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}), 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rank", f.Rank())
	// Output: rank 2
}

func ExampleBunchKaufman() {
	f, err := dense.BunchKaufman(policy.Par, dense.New(3, 3, []float64{0, 1, 0, 1, 0, 0, 0, 0, 5}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Inertia())
	// Output: 2 1 0
}

func ExampleEigen() {
	f, err := dense.Eigen(policy.Par, dense.New(2, 2, []float64{2, 1, 1, 2}))
	fmt.Printf("%.3f %v\n", f.Values, err)
	// Output: [1.000 3.000] <nil>
}

func ExampleSVD() {
	f, err := dense.SVD(policy.Par, dense.New(2, 3, []float64{3, 2, 2, 2, 3, -2}))
	fmt.Printf("%.3f, V is %dx%d, %v\n", f.Values, f.V.Rows, f.V.Cols, err)
	// Output: [5.000 3.000], V is 3x2, <nil>
}

func ExampleSolveBatchLU() {
	a := dense.Batch[float64]{Count: 3, Rows: 2, Cols: 2, Data: []float64{
		2, 0, 0, 4,
		1, 1, 1, 1,
		0, 1, 1, 0,
	}}
	x, status := make([]float64, 6), make([]error, 3)
	err := dense.SolveBatchLU(policy.Par, x, status, a, []float64{2, 8, 1, 2, 5, 6})
	fmt.Println(x, status[0])
	fmt.Println(err)
	// Output:
	// [1 2 NaN NaN 6 5] <nil>
	// 1 of 3 systems failed; the first is system 1: dense.SolveBatchLU: matrix is singular at column 1
}

func ExampleFromGonum() {
	values, err := dense.SingularValues(policy.Par, dense.FromGonum(mat.NewDense(2, 2, []float64{0, 2, -3, 0})))
	fmt.Printf("%.3f %v\n", values, err)
	// Output: [3.000 2.000] <nil>
}

// A voltage of 1 drives a resistor of 1 Ω in series with an inductor whose reactance is 2 Ω.
func ExampleSolve_complex() {
	// The unknowns are the current, and the voltage across the inductor.
	a := dense.New(2, 2, []complex128{
		1, 1,
		2i, -1,
	})
	x, err := dense.Solve(policy.Par, a, []complex128{1, 0})
	fmt.Printf("%.1f %v\n", x, err)
	// Output: [(0.2-0.4i) (0.8+0.4i)] <nil>
}
