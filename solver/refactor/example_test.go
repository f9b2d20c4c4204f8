package refactor_test

import (
	"fmt"
	"log"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

func Example() {
	a, err := sparse.FromTriplets(policy.Par, 2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{2, 1, 1, 3})
	if err != nil {
		log.Fatal(err)
	}
	s, err := refactor.New(policy.Par, a)
	if err != nil {
		log.Fatal(err)
	}
	x := make([]float64, 2)
	for _, corner := range []float64{1, 1e-20} {
		a.Values()[0] = corner
		if err := s.Refactor(policy.Par, a); err != nil {
			log.Fatal(err)
		}
		if err := s.SolveInto(policy.Par, x, []float64{1, 4}); err != nil {
			log.Fatal(err)
		}
		fmt.Println(x, "after", s.Repivots(), "repivots")
	}
	// Output:
	// [-0.5 1.5] after 0 repivots
	// [1 1] after 1 repivots
}
