package micro

import "github.com/godpp/godpp/solver/internal/scalar"

// stripGo works in blocks of 2×4, whose sums fit the registers of every target.
// At an edge it computes the last row or column again, and stores it once.
func stripGo[T Float](timesI bool, rows, n, k int, alpha T, a []T, aRow, aCol int, b []T, bRow, bTile int, beta T, c []T, cRow int) {
	w := TileCols[T]()
	for j := 0; j < n; j += 4 {
		cols, tile := min(4, n-j), b[j/w*bTile+j%w:]
		for i := 0; i < rows; i += 2 {
			upper, lower := a[i*aRow:], a[min(i+1, rows-1)*aRow:]
			var sums [2][4]T
			if cols == 4 {
				sums = block2x4(k, upper, lower, aCol, tile, bRow)
			} else {
				for l := range k {
					for x, v := range tile[l*bRow:][:cols] {
						sums[0][x] += upper[l*aCol] * v
						sums[1][x] += lower[l*aCol] * v
					}
				}
			}
			for y := range min(2, rows-i) {
				if s := &sums[y]; timesI {
					s[0], s[1], s[2], s[3] = -s[1], s[0], -s[3], s[2]
				}
				out := c[(i+y)*cRow+j:][:cols]
				for x := range out {
					if beta == 0 {
						out[x] = alpha * sums[y][x]
					} else {
						out[x] = alpha*sums[y][x] + beta*out[x]
					}
				}
			}
		}
	}
}

func block2x4[T Float](k int, upper, lower []T, aCol int, b []T, bRow int) [2][4]T {
	var u0, u1, u2, u3, l0, l1, l2, l3 T
	for ia, ib := 0, 0; k > 0; k, ia, ib = k-1, ia+aCol, ib+bRow {
		u, l, row := upper[ia], lower[ia], b[ib:ib+4:ib+4]
		u0 += u * row[0]
		l0 += l * row[0]
		u1 += u * row[1]
		l1 += l * row[1]
		u2 += u * row[2]
		l2 += l * row[2]
		u3 += u * row[3]
		l3 += l * row[3]
	}
	return [2][4]T{{u0, u1, u2, u3}, {l0, l1, l2, l3}}
}

func transposeGo[T Number](rows, cols int, dst []T, dstRow int, src []T, srcRow int) {
	for i := range rows {
		for j := range cols {
			dst[j*dstRow+i] = src[i*srcRow+j]
		}
	}
}

func mirrorsGo[T Number](rows, cols int, a, b []T, stride int) bool {
	const band = 8 // rows of a, so that each line of b is read once
	for top := 0; top < rows; top += band {
		for j := range cols {
			for i, v := range b[j*stride:][top:min(top+band, rows)] {
				if a[(top+i)*stride+j] != scalar.Conj(v) {
					return false
				}
			}
		}
	}
	return true
}

func dotRowsGo[T Number](dots []T, alpha T, a []T, aRow int, x []T) {
	for i := range dots {
		row, rest := a[i*aRow:][:len(x)], x
		var s0, s1, s2, s3 T
		for ; len(row) >= 4 && len(rest) >= 4; row, rest = row[4:], rest[4:] {
			s0 += row[0] * rest[0]
			s1 += row[1] * rest[1]
			s2 += row[2] * rest[2]
			s3 += row[3] * rest[3]
		}
		for j, v := range row {
			s0 += v * rest[j]
		}
		dots[i] += alpha * ((s0 + s1) + (s2 + s3))
	}
}

func addRowsGo[T Number](y []T, alpha T, a []T, aRow int, weights []T) {
	for i, weight := range weights {
		weight *= alpha
		for j, v := range a[i*aRow:][:len(y)] {
			y[j] += weight * v
		}
	}
}
