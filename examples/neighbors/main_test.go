package main

import (
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	within := func(radius float64) demotest.Run {
		return func(p policy.Policy, file string) (string, error) { return run(p, file, radius) }
	}
	demotest.OwnInput(t, within(0.01))
	demotest.Reports(t, within(1), "x,y,z\n0,0,0\n-1,0,0\n0,0.5,0.5\n1e30,0,0\n1e30,0,1\n", "5 particles form 3 pairs within 1; the most crowded has 2")
	demotest.Refuses(t, within(1), "0;0;1.200\n", `line 1: "1.200" is ambiguous`)
	demotest.Refuses(t, within(0), "0 0 0\n", "not positive")
}
