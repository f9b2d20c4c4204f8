package main

import (
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	run := func(p policy.Policy, file string) (string, error) { return run(p, file, -1) }
	demotest.OwnInput(t, run)
	demotest.Reports(t, run, "\uFEFF# a path, and an island\r\nfrom\tto\r\n1\t0\r\n\r\n2\t1\r\n2\t3\r\n5\t6", "4 of 7 vertices are reachable from 1, within 2 steps")
	demotest.Refuses(t, run, "0 1\n1 -2\n", `line 2: "-2" is not a whole number`)
	demotest.Refuses(t, run, "0 1\n1\n", "line 2: there are 1 fields, not 2")
	demotest.Refuses(t, run, "# nothing\n", "no rows")
}
