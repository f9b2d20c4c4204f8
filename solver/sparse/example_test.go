package sparse_test

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// springs returns the stiffness matrix of n masses in a row, tied to a wall at each end.
func springs(n int) *sparse.CSR[float64] {
	var i, j []int
	var v []float64
	for k := range n {
		i, j, v = append(i, k), append(j, k), append(v, 2)
		if k > 0 {
			i, j, v = append(i, k, k-1), append(j, k-1, k), append(v, -1, -1)
		}
	}
	a, err := sparse.FromTriplets(policy.Par, n, n, i, j, v)
	if err != nil {
		log.Fatal(err)
	}
	return a
}

func ExampleSolve() {
	a, err := sparse.FromTriplets(policy.Par, 2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{2, 1, 1, 2})
	if err != nil {
		log.Fatal(err)
	}
	x, err := sparse.Solve(policy.Par, a, []float64{3, 0})
	fmt.Printf("%.3f %v\n", x, err)
	// Output: [2.000 -1.000] <nil>
}

func ExampleLeastSquares() {
	// One equation, x + 2y = 5, has many solutions. This is the shortest.
	a, err := sparse.Wrap(policy.Par, 1, 2, []int{0, 2}, []int{0, 1}, []float64{1, 2})
	if err != nil {
		log.Fatal(err)
	}
	x, err := sparse.LeastSquares(policy.Par, a, []float64{5})
	fmt.Printf("%.3f %v\n", x, err)
	// Output: [1.000 2.000] <nil>
}

func ExampleAssembler() {
	s, err := sparse.NewAssembler[float64](policy.Par, 2, 2, []int{1, 0, 1}, []int{1, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	a := s.NewMatrix()
	for _, v := range [][]float64{{1, 2, 3}, {10, 20, 30}} {
		if err := s.Fill(policy.Par, a, v); err != nil {
			log.Fatal(err)
		}
		fmt.Println(a.At(0, 0), a.At(1, 1))
	}
	// Output:
	// 2 4
	// 20 40
}

func ExampleMulVec() {
	y := make([]float64, 3)
	err := sparse.MulVec(policy.Par, y, springs(3), []float64{1, 2, 3})
	fmt.Println(y, err)
	// Output: [0 0 4] <nil>
}

func ExampleAnalyzeCholesky() {
	a := springs(3)
	analysis, err := sparse.AnalyzeCholesky(policy.Par, a, sparse.Options{Ordering: sparse.OrderAMD})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(analysis.Stats().Entries, "entries in L")
	f, err := analysis.Factor(policy.Par, a) // or any other matrix of a's pattern
	if err != nil {
		log.Fatal(err)
	}
	x, err := f.Solve(policy.Par, []float64{0, 0, 4})
	fmt.Printf("%.3f %v\n", x, err)
	// Output:
	// 5 entries in L
	// [1.000 2.000 3.000] <nil>
}

func ExampleCG() {
	a, x := springs(3), make([]float64, 3)
	m, err := sparse.IC0(policy.Par, a)
	if err != nil {
		log.Fatal(err)
	}
	result, err := sparse.CG(policy.Par, x, a, []float64{0, 0, 4}, sparse.IterativeOptions[float64]{Preconditioner: m})
	fmt.Printf("%.3f in %d iteration, %v\n", x, result.Count, err)
	// Output: [1.000 2.000 3.000] in 1 iteration, <nil>
}

func ExampleSymmetricEigenNear() {
	values, _, err := sparse.SymmetricEigenNear(policy.Par, springs(100), 0, 3, sparse.EigenOptions{})
	fmt.Printf("%.5f %v\n", values, err)
	// Output: [0.00097 0.00387 0.00870] <nil>
}

func ExampleCountEigenvalues() {
	fmt.Println(sparse.CountEigenvalues(policy.Par, springs(100), 0, 0.01, sparse.EigenOptions{}))
	// Output: 3 <nil>
}

func ExampleGeneralizedEigenNear() {
	// Of five nodes on a string of springs, only the second and the fourth have mass.
	mass, err := sparse.FromTriplets(policy.Par, 5, 5, []int{1, 3}, []int{1, 3}, []float64{2, 2})
	if err != nil {
		log.Fatal(err)
	}
	values, shapes, err := sparse.GeneralizedEigenNear(policy.Par, springs(5), mass, 0, 2, sparse.EigenOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f; the first node moves %.1f times as far as the second\n", values, shapes[0][0]/shapes[0][1])
	fmt.Println(sparse.CountGeneralizedEigenvalues(policy.Par, springs(5), mass, 0, 0.5, sparse.EigenOptions{}))
	// Output:
	// [0.25 0.75]; the first node moves 0.5 times as far as the second
	// 1 <nil>
}

func ExampleSymmetricEigenExtreme() {
	// The operator multiplies element i by i, and is never stored.
	ramp := sparse.OperatorFunc[float64](func(_ policy.Policy, y, x []float64) error {
		for i, v := range x {
			y[i] = float64(i) * v
		}
		return nil
	})
	values, _, err := sparse.SymmetricEigenExtreme(policy.Par, ramp, 100, sparse.LargestReal, 3, sparse.EigenOptions{})
	fmt.Printf("%.3f %v\n", values, err)
	// Output: [99.000 98.000 97.000] <nil>
}
