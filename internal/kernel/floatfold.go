package kernel

// The grouping of a float fold, which the assembly shares. No accumulator
// takes more than about 100 additions in a tile, which keeps float32 within 1e-5.
const (
	wideFoldMin  = 512 // elements from which the input is read as four quarters
	accumulators = 4   // vectors
)

// foldFloats adds up x, or the rounded products x[i]*y[i] if y is not nil.
func foldFloats[T Number](x, y []T) T {
	width := blockLen[T]()
	var sums [accumulators * 8]T
	acc, done := sums[:width], 0
	if len(x) < wideFoldMin {
		fillNegativeZero(acc)
	} else {
		done = foldQuarters(sums[:accumulators*width], x, y)
		for i := range acc {
			acc[i] = (sums[i] + sums[width+i]) + (sums[2*width+i] + sums[3*width+i])
		}
	}
	for i := done; i < len(x); i++ {
		term := x[i]
		if y != nil {
			term = T(term * y[i])
		}
		acc[i&(width-1)] += term
	}
	for half := width / 2; half > 0; half /= 2 {
		for i := range half {
			acc[i] += acc[half+i]
		}
	}
	return acc[0]
}

// foldQuarters sets sums from four equal parts of the input, and returns how many elements they hold.
func foldQuarters[T Number](sums, x, y []T) int {
	fillNegativeZero(sums)
	n := len(sums)
	quarter := len(x) / 4 / n * n
	for i := 0; i < quarter; i += n {
		x0, x1, x2, x3 := x[i:][:n], x[quarter+i:][:n], x[2*quarter+i:][:n], x[3*quarter+i:][:n]
		if y == nil {
			for k := range sums {
				sums[k] += (x0[k] + x1[k]) + (x2[k] + x3[k])
			}
			continue
		}
		y0, y1, y2, y3 := y[i:][:n], y[quarter+i:][:n], y[2*quarter+i:][:n], y[3*quarter+i:][:n]
		for k := range sums { // the conversions forbid fused multiply-add
			sums[k] += (T(x0[k]*y0[k]) + T(x1[k]*y1[k])) + (T(x2[k]*y2[k]) + T(x3[k]*y3[k]))
		}
	}
	return 4 * quarter
}

func fillNegativeZero[T Number](s []T) {
	for i := range s {
		s[i] = negativeZero[T]()
	}
}
