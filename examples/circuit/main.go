// Circuit steps a rectifier through time: a sine wave feeds a diode, which
// charges a ladder of resistors and capacitors. Each step is a few Newton
// iterations, and each of those refills one sparse pattern, refactors it and
// solves, with no allocation. An AC sweep then finds how the ladder filters
// each frequency, by the same calls on a complex matrix.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"time"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

const (
	amplitude, frequency = 5.0, 50.0   // V, Hz
	saturation, thermal  = 1e-9, 0.026 // of the diode: A, V
	// The whole ladder's resistance and capacitance, and the load at its end.
	resistance, capacitance, load = 100.0, 100e-6, 2000.0

	stepsPerCycle = 200
	timeStep      = 1 / frequency / stepsPerCycle
)

// The unknowns are the source's current, the voltage at its terminal, and the voltages along the ladder.
const (
	current = iota
	terminal
	ladder
)

func main() {
	start := time.Now()
	c, err := simulate(policy.Par, 2000, 6, func(t, in, out float64) {
		fmt.Printf("%5.0f ms  source %5.2f V  load %4.2f V\n", 1e3*t, in, out)
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d refactorizations of %d unknowns, %d with fresh pivots, in %v\n",
		c.solves, len(c.x), c.lu.Repivots(), time.Since(start).Round(time.Millisecond))

	err = sweep(policy.Par, 2000, []float64{1, 3, 10, 30, 100, 300, 1000, 3000}, func(hertz float64, out complex128) {
		fmt.Printf("%5.0f Hz  gain %6.1f dB  phase %4.0f°\n", hertz, 20*math.Log10(cmplx.Abs(out)), cmplx.Phase(out)*180/math.Pi)
	})
	if err != nil {
		log.Fatal(err)
	}
}

type circuit struct {
	x, before, next []float64 // now, at the last step, and after the coming iteration
	i, j            []int     // the system, as triplets
	v, b            []float64
	assembler       *sparse.Assembler[float64]
	a               *sparse.CSR[float64]
	lu              *refactor.Solver[float64]
	solves          int
}

// simulate reports the source's and the load's voltage four times a cycle.
func simulate(p policy.Policy, sections, cycles int, report func(t, in, out float64)) (c *circuit, err error) {
	n := ladder + sections
	c = &circuit{x: make([]float64, n), before: make([]float64, n), next: make([]float64, n), b: make([]float64, n)}
	c.stamp(0)
	if c.assembler, err = sparse.NewAssembler[float64](p, n, n, c.i, c.j); err != nil {
		return nil, err
	}
	c.a = c.assembler.NewMatrix()
	if err := c.assembler.Fill(p, c.a, c.v); err != nil {
		return nil, err
	}
	if c.lu, err = refactor.New(p, c.a); err != nil {
		return nil, err
	}
	for step := 1; step <= cycles*stepsPerCycle; step++ {
		t := float64(step) * timeStep
		if err := c.advance(p, amplitude*math.Sin(2*math.Pi*frequency*t)); err != nil {
			return nil, fmt.Errorf("at %g s: %w", t, err)
		}
		if step%(stepsPerCycle/4) == 0 {
			report(t, c.x[terminal], c.x[n-1])
		}
	}
	return c, nil
}

// advance takes one backward Euler step, by Newton's method.
func (c *circuit) advance(p policy.Policy, source float64) error {
	copy(c.before, c.x)
	for range 100 {
		c.stamp(source)
		if err := errors.Join(c.assembler.Fill(p, c.a, c.v), c.lu.Refactor(p, c.a), c.lu.SolveInto(p, c.next, c.b)); err != nil {
			return err
		}
		c.solves++
		change := (c.next[terminal] - c.next[ladder]) - (c.x[terminal] - c.x[ladder])
		if c.x, c.next = c.next, c.x; math.Abs(change) < 1e-6 {
			return nil
		}
	}
	return errors.New("the diode's voltage does not settle")
}

// stamp writes the equations of modified nodal analysis, with the diode linearized at x.
func (c *circuit) stamp(source float64) {
	c.i, c.j, c.v = c.i[:0], c.j[:0], c.v[:0]
	add := func(i, j int, v float64) { c.i, c.j, c.v = append(c.i, i), append(c.j, j), append(c.v, v) }
	conduct := func(i, j int, g float64) {
		add(i, i, g)
		add(j, j, g)
		add(i, j, -g)
		add(j, i, -g)
	}

	last, sections := len(c.x)-1, float64(len(c.x)-ladder)
	for k := ladder; k <= last; k++ {
		g := capacitance / sections / timeStep
		add(k, k, g)
		if c.b[k] = g * c.before[k]; k < last {
			conduct(k, k+1, sections/resistance)
		}
	}
	add(last, last, 1/load)

	// The source has a zero on the diagonal, which the solver's matching deals with.
	add(current, terminal, 1)
	add(terminal, current, 1)
	c.b[current] = source

	drop := c.x[terminal] - c.x[ladder]
	g := saturation / thermal * math.Exp(drop/thermal)
	offset := saturation*math.Expm1(drop/thermal) - g*drop
	conduct(terminal, ladder, g)
	c.b[terminal], c.b[ladder] = -offset, c.b[ladder]+offset
}
