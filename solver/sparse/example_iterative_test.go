package sparse_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// The Laplacian of a square is T⊗I + I⊗T, where T is that of a line.
func ExampleAMG() {
	const side = 50
	p, line := policy.Par, springs(side)
	identity := must(sparse.Identity[float64](side))
	a := must(sparse.Add(p, 1, must(sparse.Kronecker(p, line, identity)), 1, must(sparse.Kronecker(p, identity, line))))
	m, err := sparse.AMG(p, a)
	if err != nil {
		log.Fatal(err)
	}
	x, load := make([]float64, side*side), slices.Repeat([]float64{1}, side*side)
	result, err := sparse.CG(p, x, a, load, sparse.IterativeOptions[float64]{Preconditioner: m})
	fmt.Printf("peak %.0f, in under 15 steps: %v, %v\n", slices.Max(x), result.Count < 15, err)
	// Output: peak 191, in under 15 steps: true, <nil>
}

// A multiplier holds the ends of a chain of springs together, which makes a saddle point.
func ExampleMINRES() {
	p := policy.Par
	tie := must(sparse.FromTriplets(p, 1, 3, []int{0, 0}, []int{0, 2}, []float64{1, -1}))
	a := must(sparse.FromBlocks(p, [][]*sparse.CSR[float64]{
		{springs(3), must(sparse.Transpose(p, tie))},
		{tie, nil},
	}))
	x := make([]float64, 4)
	_, err := sparse.MINRES(p, x, a, []float64{4, 0, 0, 0}, sparse.IterativeOptions[float64]{})
	fmt.Printf("%.3f %v\n", x, err)
	// Output: [2.000 2.000 2.000 2.000] <nil>
}

// A line is fitted to (0, 1), (1, 3) and (2, 4).
func ExampleLSQR() {
	a := must(sparse.FromTriplets(policy.Par, 3, 2, []int{0, 1, 2, 1, 2}, []int{0, 0, 0, 1, 1}, []float64{1, 1, 1, 1, 2}))
	x := make([]float64, 2)
	_, err := sparse.LSQR(policy.Par, x, a, []float64{1, 3, 4}, sparse.LSQROptions[float64]{})
	fmt.Printf("%.3f %v\n", x, err)
	// Output: [1.167 1.500] <nil>
}
