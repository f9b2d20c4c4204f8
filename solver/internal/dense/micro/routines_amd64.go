//go:build !purego

package micro

import "github.com/godpp/godpp/internal/base/isa"

// These call the assembly by name and not through an isa.Table, because the
// operands of an indirect call escape to the heap.

func vectorized() bool { return isa.Active() != isa.Portable }

func stripVector(wide, timesI bool, rows, n, k int, alpha, beta float64, a *byte, aRow, aCol int, b *byte, bRow, bTile int, c *byte, cRow int) {
	if isa.Active() == isa.AVX512 {
		stripAVX512(wide, timesI, rows, n, k, alpha, beta, a, aRow, aCol, b, bRow, bTile, c, cRow)
	} else {
		stripAVX2(wide, timesI, rows, n, k, alpha, beta, a, aRow, aCol, b, bRow, bTile, c, cRow)
	}
}

func dotRowsVector(wide bool, rows, n int, alpha float64, a *byte, aRow int, x, dots *byte) {
	if isa.Active() == isa.AVX512 {
		dotRowsAVX512(wide, rows, n, alpha, a, aRow, x, dots)
	} else {
		dotRowsAVX2(wide, rows, n, alpha, a, aRow, x, dots)
	}
}

func addRowsVector(wide bool, rows, n int, alpha float64, a *byte, aRow int, weights, y *byte) {
	if isa.Active() == isa.AVX512 {
		addRowsAVX512(wide, rows, n, alpha, a, aRow, weights, y)
	} else {
		addRowsAVX2(wide, rows, n, alpha, a, aRow, weights, y)
	}
}

func dotAddRowsVector(wide bool, rows, n int, alpha float64, a *byte, aRow int, x, dots, weights, y *byte) {
	if isa.Active() == isa.AVX512 {
		dotAddRowsAVX512(wide, rows, n, alpha, a, aRow, x, dots, weights, y)
	} else {
		dotAddRowsAVX2(wide, rows, n, alpha, a, aRow, x, dots, weights, y)
	}
}

func scaleVector(wide bool, n int, alpha float64, x *byte) {
	if isa.Active() == isa.AVX512 {
		scaleAVX512(wide, n, alpha, x)
	} else {
		scaleAVX2(wide, n, alpha, x)
	}
}

func divideVector(wide bool, n int, alpha float64, x *byte) {
	if isa.Active() == isa.AVX512 {
		divideAVX512(wide, n, alpha, x)
	} else {
		divideAVX2(wide, n, alpha, x)
	}
}

func swapVector(wide bool, n int, x, y, next *byte) {
	if isa.Active() == isa.AVX512 {
		swapAVX512(wide, n, x, y, next)
	} else {
		swapAVX2(wide, n, x, y, next)
	}
}

func maxAbsVector(wide bool, n int, x *byte) float64 {
	if isa.Active() == isa.AVX512 {
		return maxAbsAVX512(wide, n, x)
	}
	return maxAbsAVX2(wide, n, x)
}

func addAbsVector(wide bool, n int, x, y *byte) float64 {
	if isa.Active() == isa.AVX512 {
		return addAbsAVX512(wide, n, x, y)
	}
	return addAbsAVX2(wide, n, x, y)
}

func shiftVector(wide bool, n int, alpha float64, x *byte) {
	if isa.Active() == isa.AVX512 {
		shiftAVX512(wide, n, alpha, x)
	} else {
		shiftAVX2(wide, n, alpha, x)
	}
}

func scaleEachVector(wide bool, n int, x, y *byte) {
	if isa.Active() == isa.AVX512 {
		scaleEachAVX512(wide, n, x, y)
	} else {
		scaleEachAVX2(wide, n, x, y)
	}
}

func divideEachVector(wide bool, n int, x, y *byte) {
	if isa.Active() == isa.AVX512 {
		divideEachAVX512(wide, n, x, y)
	} else {
		divideEachAVX2(wide, n, x, y)
	}
}

func poleSumsVector(wide bool, n int, alpha float64, x, y, sums *byte) {
	if isa.Active() == isa.AVX512 {
		poleSumsAVX512(wide, n, alpha, x, y, sums)
	} else {
		poleSumsAVX2(wide, n, alpha, x, y, sums)
	}
}

func packVector(rows, tiles int, dst *byte, dstTile int, src *byte, srcRow int) {
	packAVX2(rows, tiles, dst, dstTile, src, srcRow)
}

func transposeVector(wide bool, rows, cols int, dst *byte, dstRow int, src *byte, srcRow int) {
	transposeAVX2(wide, rows, cols, dst, dstRow, src, srcRow)
}

func scaleComplexVector(wide bool, n int, re, im float64, x *byte) {
	if isa.Active() == isa.AVX512 {
		scaleComplexAVX512(wide, n, re, im, x)
	} else {
		scaleComplexAVX2(wide, n, re, im, x)
	}
}

func dotRowsComplexVector(wide bool, rows, n int, a *byte, aRow int, x, sums *byte) {
	if isa.Active() == isa.AVX512 {
		dotRowsComplexAVX512(wide, rows, n, a, aRow, x, sums)
	} else {
		dotRowsComplexAVX2(wide, rows, n, a, aRow, x, sums)
	}
}

func addRowsComplexVector(wide bool, rows, n int, a *byte, aRow int, weights, y *byte) {
	if isa.Active() == isa.AVX512 {
		addRowsComplexAVX512(wide, rows, n, a, aRow, weights, y)
	} else {
		addRowsComplexAVX2(wide, rows, n, a, aRow, weights, y)
	}
}

func addPreciselyVector(wide bool, n int, alpha float64, sums, errs, x *byte) {
	if isa.Active() == isa.AVX512 {
		addPreciselyAVX512(wide, n, alpha, sums, errs, x)
	} else {
		addPreciselyAVX2(wide, n, alpha, sums, errs, x)
	}
}
