// Command quick writes the AVX2 and AVX-512 routines of package quick.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, vectorBytes := range []int{32, 64} {
		for _, size := range []int{4, 8} {
			t := target{vectorBytes, size}
			partition(t)
			networks(t)
			ordered(t)
			merge(t)
		}
	}
	build.Generate()
}
