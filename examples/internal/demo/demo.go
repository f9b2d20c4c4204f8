// Package demo is the examples' command line and file reading. It has no algorithms.
package demo

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/vector"
)

// Main parses the flags, adding -policy, and calls run with the file that the user named, or "".
func Main(usage string, run func(p policy.Policy, file string) (report string, err error)) {
	p := policy.Par
	flag.Var(&p, "policy", "seq, par or device")
	Run(usage, func(file string) (string, error) { return run(p, file) })
}

// Run is Main with no flag of its own.
func Run(usage string, run func(file string) (report string, err error)) {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage:", usage)
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 1 {
		flag.Usage()
		os.Exit(2)
	}
	report, err := run(flag.Arg(0))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(report)
}

// Check panics on an error. It is for calls that only a bug could make fail.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is Check for a call with a result.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

// Must2 is Check for a call with two results.
func Must2[A, B any](a A, b B, err error) (A, B) {
	Check(err)
	return a, b
}

// CopyFor returns a copy of xs where p runs.
func CopyFor[T any](p policy.Policy, xs []T) []T {
	copied := Must(vector.Alloc[T](p, len(xs)))
	Check(vector.Copy(p, copied, xs))
	return copied
}

// Free frees slices from CopyFor and vector.Alloc.
func Free[T any](p policy.Policy, slices ...[]T) {
	for _, xs := range slices {
		Check(vector.Free(p, xs))
	}
}

// Checked returns the report if the example agrees with its serial version, and otherwise an error.
func Checked(agrees bool, format string, args ...any) (string, error) {
	if !agrees {
		return "", errors.New("the result differs from the serial version's")
	}
	return fmt.Sprintf(format, args...) + "\nThe serial version agrees.", nil
}
