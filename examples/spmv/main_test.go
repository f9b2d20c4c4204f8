package main

import (
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
)

func TestRun(t *testing.T) {
	demotest.OwnInput(t, run)
	demotest.Reports(t, run, "%%MatrixMarket matrix coordinate real general\n3 2 3\n1 1 2\n3 1 1\n3 2 5\n", "3 by 2 with 3 entries")
	demotest.Refuses(t, run, "%%MatrixMarket matrix coordinate real general\n3 2 3\n1 1 2\n", "line")
}
