package kernel

import "github.com/godpp/godpp/internal/exec/scratch"

// Dot returns the sum of x[i]*y[i]. Each product is rounded before it is added.
func Dot[T Number](x, y []T) T {
	y = y[:len(x)]
	switch r := routinesOf[T](false); {
	case len(x) == 0:
		return 0
	case r != nil:
		return r.dot(x, y)
	case isInexact[T]():
		return foldFloats(x, y)
	}
	var sum T
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// DotAggregate is Dot as a partial result for Sum's Join, which cannot overflow by regrouping.
func DotAggregate[T Number](x, y []T) Carry[T] {
	if sum := Dot(x, y); IsFinite(sum) {
		return Carry[T]{Value: sum, Valid: true}
	}
	products := scratch.Borrow[T](nil, len(x))
	defer products.Return()
	for i := range x {
		products.Data[i] = x[i] * y[i]
	}
	return scaledSum(products.Data)
}

// Axpy adds a*x[i], rounded, to y[i].
func Axpy[T Number](y, x []T, a T) {
	y = y[:len(x)]
	done := 0
	if r := routinesOf[T](false); r != nil {
		done = wholeVectors[T](len(x))
		r.axpy(y[:done], x[:done], a)
	}
	for i := done; i < len(x); i++ {
		y[i] += T(a * x[i])
	}
}
