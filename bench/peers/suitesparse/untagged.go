//go:build !suitesparse

package main

import "log"

// The tag lets the module be vetted where SuiteSparse is not installed.
func main() {
	log.Fatal("install libsuitesparse-dev and libopenblas-dev, and build with -tags suitesparse")
}
