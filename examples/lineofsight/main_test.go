package main

import (
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	run := func(p policy.Policy, file string) (string, error) { return run(p, file, 0) }
	demotest.OwnInput(t, run)
	demotest.Reports(t, run, "metres\n0\n1\n1\n6\n7\n", "2 of 4 points are visible; the farthest is 3 steps")
	demotest.Reports(t, run, "5", "0 of 0 points")
	demotest.Refuses(t, run, "0\nhigh\n", `line 2: "high"`)
}
