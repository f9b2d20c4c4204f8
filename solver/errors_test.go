package solver_test

import (
	"errors"
	"fmt"

	"github.com/godpp/godpp/solver"
)

func ExampleColumnError() {
	var err error = &solver.ColumnError{Func: "dense.LU", Column: 2, Err: solver.ErrSingular}

	fmt.Println(err)
	fmt.Println(errors.Is(err, solver.ErrSingular))
	if at, ok := errors.AsType[*solver.ColumnError](err); ok {
		fmt.Println(at.Column)
	}
	// Output:
	// dense.LU: matrix is singular at column 2
	// true
	// 2
}
