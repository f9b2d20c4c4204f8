package vector

import (
	"github.com/godpp/godpp/internal/backend"
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
)

func fillOnGPU[T any](p policy.Policy, dst []T, value T) error {
	return backend.To(p, "vector.Fill").Fill(backend.Named("dst", dst), backend.BytesOf(value))
}

func sequenceOnGPU[T any](p policy.Policy, dst []T, first, step T) error {
	return backend.To(p, "vector.Sequence").Sequence(backend.Named("dst", dst), backend.Bits(first), backend.Bits(step))
}

func axpyOnGPU[T any](p policy.Policy, fn string, y []T, a T, x []T) error {
	return backend.To(p, fn).Axpy(backend.Named("y", y), backend.Bits(a), backend.Named("x", x))
}

func gatherOnGPU[T, I any](p policy.Policy, fn string, dst, src []T, index []I) error {
	return backend.To(p, fn).Gather(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index))
}

func scatterOnGPU[T, I any](p policy.Policy, fn string, dst, src []T, index []I, unique bool) error {
	if err := check.First(check.SameLen(fn, "src", src, "index", index), checkApart(fn, dst, src, index)); err != nil {
		return err
	}
	return backend.To(p, fn).Scatter(backend.Named("dst", dst), backend.Named("src", src), backend.Named("index", index), unique)
}

func copyOnGPU[T any](p policy.Policy, fn string, dst, src []T) error {
	return backend.To(p, fn).Copy(backend.Named("dst", dst), backend.Named("src", src))
}

func forEachOnGPU(p policy.Policy, fn string, n int, f func(int)) error {
	return backend.To(p, fn).ForEach(n, backend.FuncOf("f", f))
}

func storeOnGPU[T any](p policy.Policy, fn string, dst []T, src backend.Source) error {
	return backend.To(p, fn).Store(backend.Named("dst", dst), src)
}

func transformWhereOnGPU[T, U any](p policy.Policy, fn string, dst []U, src []T, f func(T) U, flags backend.Source) error {
	return backend.To(p, fn).StoreWhere(backend.Named("dst", dst), backend.Map("src", src, "f", f), flags)
}

func replaceIfOnGPU[T any](p policy.Policy, fn string, dst, src []T, value T, pred func(T) bool) error {
	return backend.To(p, fn).Replace(backend.Named("dst", dst), backend.BytesOf(value), backend.Map("src", src, "pred", pred))
}

func differencesOnGPU[T any](p policy.Policy, fn string, dst, src []T, f func(x, previous T) T) error {
	if err := check.Elementwise(fn, dst, "src", src); err != nil {
		return err
	}
	return storeOnGPU(p, fn, dst, backend.DifferencesOf(src, f))
}

func columnsOnGPU[Row any](p policy.Policy, fn string, rows []Row, columns []Column[Row], toRows bool) error {
	described := make([]backend.Column, len(columns))
	for i, c := range columns {
		described[i] = c.describe()
	}
	return backend.To(p, fn).MoveColumns(backend.Named("rows", rows), described, toRows)
}
