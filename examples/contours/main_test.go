package main

import (
	"path/filepath"
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	run := func(p policy.Policy, file string) (string, error) {
		return run(p, file, filepath.Join(t.TempDir(), "out.png"), 100)
	}
	demotest.OwnInput(t, run)
	demotest.Reports(t, run, demotest.PNG(t, 3, 0, 0, 0, 0, 255, 0, 0, 0, 0), "Drew 4 segments")
	demotest.Reports(t, run, demotest.PNG(t, 2, 0, 255, 255, 0), "Drew 2 segments")
	demotest.Reports(t, run, demotest.PNG(t, 1, 7), "Drew 0 segments")
}
