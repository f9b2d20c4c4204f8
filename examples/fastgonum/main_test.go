package main

import (
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
)

func TestRun(t *testing.T) {
	demotest.Succeeds(t, run(40))
	demotest.Fails(t, run(0), "must be positive")
}
