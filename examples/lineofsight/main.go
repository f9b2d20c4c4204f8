// Command lineofsight finds the points along a ray that an observer at the first
// can see: those whose slope is above every slope before them (Blelloch, 1990).
// The file has an altitude on each line, at equal steps.
package main

import (
	"flag"
	"fmt"
	"math"
	"slices"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/scan"
	"github.com/godpp/godpp/vector"
)

func main() {
	eye := flag.Float64("eye", 2, "the observer's height above the ground")
	demo.AddTableFlags()
	demo.Main("lineofsight [flags] [altitudes.txt]", func(p policy.Policy, file string) (string, error) { return run(p, file, *eye) })
}

func run(p policy.Policy, file string, eye float64) (string, error) {
	if math.IsNaN(eye) || math.IsInf(eye, 0) {
		return "", fmt.Errorf("-eye is %v, which is not finite", eye)
	}
	altitudes, err := terrain(p, file)
	if err != nil {
		return "", err
	}
	ahead, level := altitudes[1:], altitudes[0]+eye
	slope := func(i int) float64 { return (ahead[i] - level) / float64(i+1) }

	horizon := make([]float64, len(ahead))
	demo.Must(scan.ExclusiveFromIndex(p, horizon, slope, math.Inf(-1), op.Max[float64]()))
	visible := demo.Must(compact.FromIndex(p, nil, len(ahead), func(i int) (int, bool) { return i + 1, slope(i) > horizon[i] }))

	want, steepest, farthest := []int(nil), math.Inf(-1), 0
	for i := range ahead {
		if slope(i) > steepest {
			want, steepest, farthest = append(want, i+1), slope(i), i+1
		}
	}
	return demo.Checked(slices.Equal(visible, want), "%d of %d points are visible; the farthest is %d steps away.", len(visible), len(ahead), farthest)
}

// terrain reads the altitudes, or makes them by a random walk that curves upward.
func terrain(p policy.Policy, file string) ([]float64, error) {
	if file != "" {
		table, err := demo.ReadTable(file, demo.Layout{Numbers: 1})
		if err != nil {
			return nil, err
		}
		return table.Numbers[0], nil
	}
	steps, altitudes := make([]float64, 1<<20), make([]float64, 1<<20)
	demo.Check(vector.FillNormal(p, steps, 0, 0.1, 1))
	return altitudes, scan.InclusiveFromIndex(p, altitudes, func(i int) float64 { return steps[i] + float64(i)*1e-6 }, op.Sum[float64]())
}
