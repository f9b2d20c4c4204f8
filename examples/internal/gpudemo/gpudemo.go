// Package gpudemo is the command line of the examples that can also run on a real GPU.
package gpudemo

import (
	"errors"
	"flag"

	"github.com/godpp/godpp/cuda"
	"github.com/godpp/godpp/examples/internal/demo"
	"github.com/godpp/godpp/policy"
)

// Main is demo.Main with one more policy, gpu.
func Main(usage string, run func(p policy.Policy, file string) (report string, err error)) {
	name := flag.String("policy", "par", "seq, par, device or gpu")
	demo.Run(usage, func(file string) (report string, err error) {
		var p policy.Policy
		if *name != "gpu" {
			if p.Set(*name) != nil {
				return "", errors.New("-policy is " + *name + ", not seq, par, device or gpu")
			}
			return run(p, file)
		}
		gpu, err := cuda.Open(0)
		if err != nil {
			return "", err
		}
		report, err = run(policy.On(gpu), file)
		return report, errors.Join(err, gpu.Close())
	})
}
