package main

import (
	"log"

	"github.com/godpp/godpp/policy"
)

func Example() {
	if err := run(policy.Par); err != nil {
		log.Fatal(err)
	}
	// Output:
	// level  12.010 ± 0.014 (truth 12)
	// trend   0.247 ± 0.002 (truth 0.25)
	// sine   -2.999 ± 0.010 (truth -3)
	// cosine  8.021 ± 0.010 (truth 8)
}
