package scan

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/op"
	"github.com/godpp/godpp/policy"
)

// InclusiveRows is [Inclusive] within each row of a row-major matrix with the given number of columns.
func InclusiveRows[T any](p policy.Policy, dst, src []T, cols int, o op.Op[T]) error {
	return runRows(p, plain("scan.InclusiveRows", dst, src, o), cols)
}

// ExclusiveRows is [Exclusive] within each row of a row-major matrix with the
// given number of columns, each starting from init.
func ExclusiveRows[T any](p policy.Policy, dst, src []T, cols int, init T, o op.Op[T]) error {
	return runRows(p, plain("scan.ExclusiveRows", dst, src, o).from(init), cols)
}

func checkRows[T any](fn string, dst, src []T, cols int) error {
	if cols < 0 || len(src) > 0 && (cols == 0 || len(src)%cols != 0) {
		return check.Invalid(fn, "len(src) is %d, which is not a whole number of rows when cols is %d", len(src), cols)
	}
	return check.Elementwise(fn, dst, "src", src)
}

func runRows[T any](p policy.Policy, s scanner[noKey, T], cols int) error {
	if err := checkRows(s.name, s.dst, s.src, cols); err != nil {
		return err
	}
	if p.IsGPU() {
		return s.segmentsOnGPU(p, backend.RowsOf(len(s.src), cols))
	}
	s.mark = func(heads []bool, lo int) {
		for i := (cols - lo%cols) % cols; i < len(heads); i += cols {
			heads[i] = true
		}
	}
	_, err := s.run(p)
	return err
}
