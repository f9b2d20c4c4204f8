// Curvefit fits a trend and a yearly cycle to noisy hourly readings by least
// squares, and gives each coefficient's standard error.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/dense"
)

// The readings are made from these terms, so the fit can be checked.
var terms = []struct {
	name  string
	of    func(years float64) float64
	truth float64
}{
	{"level", func(float64) float64 { return 1 }, 12},
	{"trend", func(t float64) float64 { return t }, 0.25},
	{"sine", func(t float64) float64 { return math.Sin(2 * math.Pi * t) }, -3},
	{"cosine", func(t float64) float64 { return math.Cos(2 * math.Pi * t) }, 8},
}

func main() {
	p := policy.Par
	flag.Var(&p, "policy", "seq, par or device")
	flag.Parse()
	if err := run(p); err != nil {
		log.Fatal(err)
	}
}

// simulate returns the terms at each hour of ten years, and the readings.
func simulate() (design dense.Matrix[float64], readings []float64) {
	const hoursPerYear = 8766
	random := rand.New(rand.NewPCG(1, 2))
	design = dense.New[float64](10*hoursPerYear, len(terms), nil)
	for hour := range design.Rows {
		reading := 2 * random.NormFloat64()
		for j, term := range terms {
			design.Set(hour, j, term.of(float64(hour)/hoursPerYear))
			reading += term.truth * design.At(hour, j)
		}
		readings = append(readings, reading)
	}
	return design, readings
}

func run(p policy.Policy) error {
	design, residuals := simulate()

	// dense.LeastSquares is enough for the coefficients. The factors also give their errors.
	qr, err := dense.QR(p, design)
	if err != nil {
		return err
	}
	coefficients, err := qr.Solve(p, residuals)
	if err != nil {
		return err
	}
	if err := dense.MulVecAdd(p, residuals, -1, design, dense.AsIs, coefficients, 1); err != nil {
		return err
	}
	noise := norm(residuals) / math.Sqrt(float64(design.Rows-design.Cols))

	// The covariance of the coefficients is noise² R⁻¹ R⁻ᵀ.
	inverse := dense.Identity[float64](design.Cols)
	if err := dense.SolveTriangularInPlace(p, inverse, qr.R(), dense.Triangular{}); err != nil {
		return err
	}
	for j, term := range terms {
		fmt.Printf("%-6s %6.3f ± %.3f (truth %g)\n", term.name, coefficients[j], noise*norm(inverse.Row(j)), term.truth)
	}
	return nil
}

func norm(x []float64) (length float64) {
	for _, v := range x {
		length = math.Hypot(length, v)
	}
	return length
}
