package main

import (
	"path/filepath"
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	run := func(p policy.Policy, file string) (string, error) {
		return run(p, file, filepath.Join(t.TempDir(), "out.png"), 4)
	}
	if !testing.Short() {
		demotest.OwnInput(t, run)
	}
	// The eigenvalues of four nodes in a square are as 2, 4, 4 and 6.
	demotest.Reports(t, run, demotest.PNG(t, 3, 0, 0, 255, 0, 0, 255), "[1.000 1.414 1.414 1.732]")
	demotest.Reports(t, run, demotest.PNG(t, 1, 7), "Drew 1 modes")
	demotest.Refuses(t, run, demotest.PNG(t, 1, 255), "no dark pixels")
}
