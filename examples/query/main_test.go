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
	demotest.Reports(t, run, "\xFF\xFEa\x00,\x002\x000\x00", "20.00  a\n")
	demotest.Reports(t, run, "\"two\nlines\x1b[0m\",20\n", `20.00  "two\nlines\x1b[0m"`)
	demotest.Reports(t, run, "caf\u00e9,20\ncafe\u0301,10\n", "30.00  caf\u00e9\n")
	demotest.Refuses(t, run, "tea,1\ntea,NaN\n", "line 2")
}
