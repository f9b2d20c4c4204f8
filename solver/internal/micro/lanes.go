package micro

// SolveLanes solves [Lanes] systems of order n > 0 at once, by Gaussian elimination
// with partial pivoting. System s has A(i, j) in a[(i*n+j)*Lanes+s], which is
// destroyed, and b(i) in b[i*Lanes+s], which becomes the solution.
//
// Bit s of the result is set if solution s is finite, and each of its pivots is
// more than tolerance > 0 times the largest magnitude in U.
func SolveLanes[T Float](n int, a, b []T, tolerance T) (sound int) {
	lanes := Lanes[T]()
	if useAVX2 {
		return solveLanesAVX2(wide[T](), n, span(a, n*n*lanes-1), span(b, n*lanes-1), float64(tolerance))
	}
	for s := range lanes {
		if solveLane(n, a[s:], b[s:], lanes, tolerance) {
			sound |= 1 << s
		}
	}
	return sound
}

func solveLane[T Float](n int, a, b []T, step int, tolerance T) (sound bool) {
	row := func(i, from int) []T { return a[(i*n+from)*step : ((i+1)*n-1)*step+1] }
	for k := range n {
		top := row(k, k)
		for i := k + 1; i < n; i++ {
			if own := row(i, k); Abs(own[0]) > Abs(top[0]) {
				for j := 0; j < len(top); j += step {
					top[j], own[j] = own[j], top[j]
				}
				b[k*step], b[i*step] = b[i*step], b[k*step]
			}
		}
		for i := k + 1; i < n; i++ {
			own := row(i, k)
			multiplier := own[0] / top[0]
			for j := step; j < len(top); j += step {
				own[j] -= multiplier * top[j]
			}
			b[i*step] -= multiplier * b[k*step]
		}
	}
	largest, smallest := T(0), Abs(a[0])
	for k := n - 1; k >= 0; k-- {
		u, x := row(k, k), b[k*step:]
		for j := len(u) - 1; j > 0; j -= step {
			x[0] -= u[j] * x[j]
			largest = max(largest, Abs(u[j]))
		}
		if x[0] /= u[0]; !IsFinite(x[0]) {
			return false
		}
		largest, smallest = max(largest, Abs(u[0])), min(smallest, Abs(u[0]))
	}
	return smallest > tolerance*largest
}
