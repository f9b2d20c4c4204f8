package main

import (
	"testing"

	"github.com/godpp/godpp/examples/internal/demotest"
	"github.com/godpp/godpp/policy"
)

func TestRun(t *testing.T) {
	run := func(p policy.Policy, file string) (string, error) { return run(p, file, 10, 2) }
	demotest.OwnInput(t, run)
	demotest.Reports(t, run, "item,amount\ntea,10\n\"nuts, salted\",25\ntea, 20\nrice,9\nsalt,11\n,\n", "30.00  tea\n         25.00  nuts, salted\nThe")
	demotest.Refuses(t, run, "tea,1\ntea,NaN\n", "line 2")
}
