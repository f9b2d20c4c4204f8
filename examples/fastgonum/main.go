// Fastgonum runs the same gonum code before and after the two lines that put it on this library's BLAS and LAPACK.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/blas"
	"github.com/godpp/godpp/solver/lapack"
)

func main() {
	n := flag.Int("n", 700, "the order of the matrix")
	flag.Parse()
	if err := run(*n); err != nil {
		log.Fatal(err)
	}
}

// jobs are plain gonum code. Each returns a number from its result.
var jobs = []struct {
	name string
	run  func(a *mat.Dense) float64
}{
	{"product", func(a *mat.Dense) float64 {
		var square mat.Dense
		square.Mul(a, a)
		return mat.Sum(&square)
	}},
	{"determinant", func(a *mat.Dense) float64 {
		logarithm, _ := mat.LogDet(a)
		return logarithm
	}},
	{"SVD", func(a *mat.Dense) float64 {
		var svd mat.SVD
		svd.Factorize(a, mat.SVDThin)
		return svd.Cond()
	}},
	{"eigenvalues", func(a *mat.Dense) (largest float64) {
		var eigen mat.Eigen
		eigen.Factorize(a, mat.EigenRight)
		for _, v := range eigen.Values(nil) {
			largest = max(largest, real(v))
		}
		return largest
	}},
}

func runJobs(a *mat.Dense) (results []float64, times []time.Duration) {
	for _, job := range jobs {
		start := time.Now()
		results = append(results, job.run(a))
		times = append(times, time.Since(start))
	}
	return results, times
}

func run(n int) error {
	if n < 1 {
		return fmt.Errorf("-n is %d, but must be positive", n)
	}
	a, random := mat.NewDense(n, n, nil), rand.New(rand.NewPCG(1, 2))
	a.Apply(func(_, _ int, _ float64) float64 { return random.Float64() }, a)
	want, before := runJobs(a)

	blas64.Use(blas.New(policy.Par))     // for products
	lapack64.Use(lapack.New(policy.Par)) // for factorizations

	got, after := runJobs(a)
	for i, job := range jobs {
		if !scalar.EqualWithinAbsOrRel(got[i], want[i], 1e-8, 1e-8) {
			return fmt.Errorf("%s: got %v, not %v", job.name, got[i], want[i])
		}
		fmt.Printf("the same %s in %v, then in %v: %.1f times as fast\n", job.name, before[i], after[i], before[i].Seconds()/after[i].Seconds())
	}
	return nil
}
