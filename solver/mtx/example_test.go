package mtx_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/godpp/godpp/solver/mtx"
)

func Example() {
	a, err := mtx.Read(strings.NewReader(`%%MatrixMarket matrix coordinate real symmetric
2 2 2
1 1 4
2 1 -0.5
`))
	if err != nil {
		log.Fatal(err)
	}
	if err := mtx.Write(os.Stdout, a); err != nil {
		log.Fatal(err)
	}
	// Output:
	// %%MatrixMarket matrix coordinate real general
	// 2 2 3
	// 1 1 4
	// 1 2 -0.5
	// 2 1 -0.5
}

func ExampleParseError() {
	_, err := mtx.Read(strings.NewReader("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1.0\n"))
	fmt.Println(err)
	// Output: mtx: line 3: the row index is "3", but must be from 1 to 2
}
