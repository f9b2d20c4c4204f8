//go:build amd64 && !purego

package micro

import "github.com/godpp/godpp/internal/base/isa"

var useAVX2, useAVX512 = isa.AVX2, isa.AVX512

func stripVector(wide bool, rows, n, k int, alpha, beta float64, a *byte, aRow, aCol int, b *byte, bRow, bTile int, c *byte, cRow int) {
	if useAVX512 {
		stripAVX512(wide, rows, n, k, alpha, beta, a, aRow, aCol, b, bRow, bTile, c, cRow)
	} else {
		stripAVX2(wide, rows, n, k, alpha, beta, a, aRow, aCol, b, bRow, bTile, c, cRow)
	}
}

func dotRowsVector(wide bool, rows, n int, alpha float64, a *byte, aRow int, x, dots *byte) {
	if useAVX512 {
		dotRowsAVX512(wide, rows, n, alpha, a, aRow, x, dots)
	} else {
		dotRowsAVX2(wide, rows, n, alpha, a, aRow, x, dots)
	}
}

func addRowsVector(wide bool, rows, n int, alpha float64, a *byte, aRow int, weights, y *byte) {
	if useAVX512 {
		addRowsAVX512(wide, rows, n, alpha, a, aRow, weights, y)
	} else {
		addRowsAVX2(wide, rows, n, alpha, a, aRow, weights, y)
	}
}

func dotAddRowsVector(wide bool, rows, n int, alpha float64, a *byte, aRow int, x, dots, weights, y *byte) {
	if useAVX512 {
		dotAddRowsAVX512(wide, rows, n, alpha, a, aRow, x, dots, weights, y)
	} else {
		dotAddRowsAVX2(wide, rows, n, alpha, a, aRow, x, dots, weights, y)
	}
}

func scaleVector(wide bool, n int, alpha float64, x *byte) {
	if useAVX512 {
		scaleAVX512(wide, n, alpha, x)
	} else {
		scaleAVX2(wide, n, alpha, x)
	}
}

func divideVector(wide bool, n int, alpha float64, x *byte) {
	if useAVX512 {
		divideAVX512(wide, n, alpha, x)
	} else {
		divideAVX2(wide, n, alpha, x)
	}
}

func swapVector(wide bool, n int, x, y, next *byte) {
	if useAVX512 {
		swapAVX512(wide, n, x, y, next)
	} else {
		swapAVX2(wide, n, x, y, next)
	}
}

func maxAbsVector(wide bool, n int, x *byte) float64 {
	if useAVX512 {
		return maxAbsAVX512(wide, n, x)
	}
	return maxAbsAVX2(wide, n, x)
}

func addAbsVector(wide bool, n int, x, y *byte) float64 {
	if useAVX512 {
		return addAbsAVX512(wide, n, x, y)
	}
	return addAbsAVX2(wide, n, x, y)
}

func shiftVector(wide bool, n int, alpha float64, x *byte) {
	if useAVX512 {
		shiftAVX512(wide, n, alpha, x)
	} else {
		shiftAVX2(wide, n, alpha, x)
	}
}

func scaleEachVector(wide bool, n int, x, y *byte) {
	if useAVX512 {
		scaleEachAVX512(wide, n, x, y)
	} else {
		scaleEachAVX2(wide, n, x, y)
	}
}

func divideEachVector(wide bool, n int, x, y *byte) {
	if useAVX512 {
		divideEachAVX512(wide, n, x, y)
	} else {
		divideEachAVX2(wide, n, x, y)
	}
}

func poleSumsVector(wide bool, n int, alpha float64, x, y, sums *byte) {
	if useAVX512 {
		poleSumsAVX512(wide, n, alpha, x, y, sums)
	} else {
		poleSumsAVX2(wide, n, alpha, x, y, sums)
	}
}
