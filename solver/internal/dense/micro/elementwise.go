package micro

// Up to short elements, a loop is faster than a call of assembly.
const short = 4

// Scale multiplies x by alpha.
func Scale[T Float](x []T, alpha T) {
	if vectorized() && len(x) > short {
		scaleVector(wide[T](), len(x), float64(alpha), span(x, 0))
		return
	}
	for i := range x {
		x[i] *= alpha
	}
}

// Divide divides x by alpha, whose reciprocal may overflow.
func Divide[T Float](x []T, alpha T) {
	if vectorized() && len(x) > short {
		divideVector(wide[T](), len(x), float64(alpha), span(x, 0))
		return
	}
	for i := range x {
		x[i] /= alpha
	}
}

// Shift adds alpha to each element of x.
func Shift[T Float](x []T, alpha T) {
	if vectorized() && len(x) > short {
		shiftVector(wide[T](), len(x), float64(alpha), span(x, 0))
		return
	}
	for i := range x {
		x[i] += alpha
	}
}

// ScaleEach multiplies each element of x by that of y.
func ScaleEach[T Float](x, y []T) {
	if vectorized() && len(x) > short {
		scaleEachVector(wide[T](), len(x), span(x, 0), span(y, len(x)-1))
		return
	}
	for i := range x {
		x[i] *= y[i]
	}
}

// DivideEach divides each element of x by that of y.
func DivideEach[T Float](x, y []T) {
	if vectorized() && len(x) > short {
		divideEachVector(wide[T](), len(x), span(x, 0), span(y, len(x)-1))
		return
	}
	for i := range x {
		x[i] /= y[i]
	}
}

// PoleSums returns Σ z²/(pole - x) and its derivative, for an x that is not zero.
func PoleSums[T Float](z, poles []T, x T) (sum, slope T) {
	if vectorized() && len(z) > short {
		var sums [2]T
		poleSumsVector(wide[T](), len(z), float64(x), span(z, 0), span(poles, len(z)-1), span(sums[:], 1))
		return sums[0], sums[1]
	}
	for i, pole := range poles[:len(z)] {
		t := z[i] / (pole - x)
		sum += z[i] * t
		slope += t * t
	}
	return sum, slope
}

// Swap exchanges x with the start of y.
func Swap[T Float](x, y []T) { SwapBefore(x, y, y) }

// SwapBefore is [Swap], and fetches as much of next into the cache.
func SwapBefore[T Float](x, y, next []T) {
	if vectorized() && len(x) > short {
		swapVector(wide[T](), len(x), span(x, 0), span(y, len(x)-1), span(next, 0))
		return
	}
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// MaxAbs returns the largest magnitude in x. It skips NaN.
func MaxAbs[T Float](x []T) (largest T) {
	if vectorized() && len(x) > short {
		return T(maxAbsVector(wide[T](), len(x), span(x, 0)))
	}
	for _, v := range x {
		if v = Abs(v); v > largest {
			largest = v
		}
	}
	return largest
}

// AddAbs adds the magnitudes of x to the start of sums, and returns their total.
func AddAbs[T Float](sums, x []T) (total T) {
	if vectorized() && len(x) > short {
		return T(addAbsVector(wide[T](), len(x), span(x, 0), span(sums, len(x)-1)))
	}
	for i, v := range x {
		sums[i] += Abs(v)
		total += Abs(v)
	}
	return total
}

// RaiseTo raises each element of bounds to the magnitude of alpha times that of x. It skips NaN.
func RaiseTo[T Float](bounds []T, alpha T, x []T) {
	for i, v := range x[:len(bounds)] {
		if v = Abs(alpha * v); v > bounds[i] {
			bounds[i] = v
		}
	}
}
