// Fastgonum runs the same gonum code before and after the one line that puts it on this library's BLAS.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/blas"
)

func main() {
	n := flag.Int("n", 1500, "the order of the matrix")
	flag.Parse()
	if err := run(*n); err != nil {
		log.Fatal(err)
	}
}

// square is plain gonum code.
func square(a *mat.Dense) (*mat.Dense, time.Duration) {
	start := time.Now()
	var product mat.Dense
	product.Mul(a, a)
	return &product, time.Since(start)
}

func run(n int) error {
	if n < 1 {
		return fmt.Errorf("-n is %d, but must be positive", n)
	}
	a := mat.NewDense(n, n, nil)
	a.Apply(func(_, _ int, _ float64) float64 { return rand.Float64() }, a)
	want, before := square(a)

	blas64.Use(blas.New(policy.Par)) // the one line

	got, after := square(a)
	if !mat.EqualApprox(got, want, 1e-10) {
		return errors.New("the products differ")
	}
	fmt.Printf("the same product in %v, then in %v: %.1f times as fast\n", before, after, before.Seconds()/after.Seconds())
	return nil
}
