// Command primitives writes the AVX2 and AVX-512 routines of package kernel, or with -pkg masks, of that one.
package main

import (
	"flag"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	if flag.Parse(); flag.Lookup("pkg").Value.String() == "masks" {
		maskedRoutines()
	} else {
		kernelRoutines()
	}
	build.Generate()
}

func kernelRoutines() {
	for _, e := range elements {
		for _, name := range []string{"Sum", "Min", "Max"} {
			if name == "Sum" && e.class == signed {
				continue // the unsigned routines serve
			}
			o := operator{e, name}
			fold(o)
			foldRuns(o)
			scan(o, false)
			scan(o, true)
		}
		if e.class == signed {
			continue
		}
		dot(e)
		axpy(e)
		markChanges(e)
		markRange(e)
		filter(e)
		classify(e)
		w := wide{e}
		w.scanSum()
		w.markChanges()
		w.markRange()
		w.filter()
		if e.class == float {
			scanTotal(operator{e, "Sum"})
		} else {
			compress(e)
			w.compress()
			reverse("reverse", e)
			reverse("mirror", e)
		}
	}
	positions(elements[1])
	wide{elements[1]}.positions()
	streamCopy()
}

// function starts a routine whose signature names its element type as %[1]s.
func function(name string, e element, signature string) {
	build.TEXT(name+e.suffix(), attr.NOSPLIT, fmt.Sprintf(signature, e.name))
	build.Pragma("noescape")
}
