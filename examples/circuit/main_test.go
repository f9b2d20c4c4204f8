package main

import (
	"math"
	"testing"

	"github.com/godpp/godpp/policy"
)

func TestRectifies(t *testing.T) {
	var in, out float64
	c, err := simulate(policy.Par, 20, 4, func(_, source, load float64) {
		if source < -amplitude/2 {
			in, out = source, load
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	// The load stays near the peak less the diode's drop, even at the source's trough.
	if rectified := math.Abs(in+amplitude) <= 1e-9 && math.Abs(out-3.7) <= 0.6; !rectified {
		t.Errorf("at the trough the source has %v V and the load %v V", in, out)
	}
	if c.solves <= 4*stepsPerCycle {
		t.Errorf("%d solves are too few for Newton's method", c.solves)
	}
}
