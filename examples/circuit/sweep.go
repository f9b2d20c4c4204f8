package main

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/refactor"
	"github.com/godpp/godpp/solver/sparse"
)

// sweep drives the ladder with 1 V at each frequency, without the diode, and reports the load's voltage as a phasor.
// A capacitor's admittance is j·ω·C, so the matrix is complex. Its pattern is the same at every frequency.
func sweep(p policy.Policy, sections int, frequencies []float64, report func(hertz float64, out complex128)) error {
	n := sections + 1 // the voltages, and last the source's current
	var rows, cols []int
	var values []complex128
	add := func(i, j int, v complex128) { rows, cols, values = append(rows, i), append(cols, j), append(values, v) }
	link, shunt := complex(float64(sections)/resistance, 0), complex128(0)
	stamp := func(hertz float64) {
		rows, cols, values = rows[:0], cols[:0], values[:0]
		shunt = complex(0, 2*math.Pi*hertz*capacitance/float64(sections))
		for k := range sections {
			if add(k, k, shunt); k > 0 {
				add(k, k, link)
				add(k-1, k-1, link)
				add(k, k-1, -link)
				add(k-1, k, -link)
			}
		}
		add(sections-1, sections-1, 1/load)
		add(sections, 0, 1)
		add(0, sections, 1)
	}

	stamp(frequencies[0])
	assembler, err := sparse.NewAssembler[complex128](p, n, n, rows, cols)
	if err != nil {
		return err
	}
	a, x, b := assembler.NewMatrix(), make([]complex128, n), make([]complex128, n)
	if err := assembler.Fill(p, a, values); err != nil {
		return err
	}
	lu, err := refactor.New(p, a)
	if err != nil {
		return err
	}
	b[sections] = 1
	for _, hertz := range frequencies {
		stamp(hertz)
		if err := errors.Join(assembler.Fill(p, a, values), lu.Refactor(p, a), lu.SolveInto(p, x, b)); err != nil {
			return fmt.Errorf("at %g Hz: %w", hertz, err)
		}
		// Check it by walking back from 1 V at the load.
		volts, amperes := complex128(1), complex128(1/load)
		for range sections - 1 {
			amperes += shunt * volts
			volts += amperes / link
		}
		if !(cmplx.Abs(x[sections-1]*volts-1) < 1e-6) {
			return fmt.Errorf("at %g Hz: the load has %v V, not %v", hertz, x[sections-1], 1/volts)
		}
		report(hertz, x[sections-1])
	}
	return nil
}
