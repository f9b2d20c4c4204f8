package testmatrix

// Stokes returns the saddle-point matrix of slow flow on a staggered grid of cells with the given sides.
// The velocities come first, an axis at a time, and then the pressures, which have -regularization on
// the diagonal. The last cell has no pressure, which fixes the level of the others.
func Stokes(regularization float64, sides ...int) *Triplets {
	t, cells := &Triplets{}, 1
	for _, side := range sides {
		cells *= side
	}
	velocities := 0
	for _, side := range sides {
		velocities += cells / side * (side - 1)
	}
	first := 0
	for axis := range sides {
		faces := append([]int(nil), sides...)
		faces[axis]--
		viscous := Laplacian(faces...)
		for k, v := range viscous.V {
			t.Add(first+viscous.I[k], first+viscous.J[k], v)
		}
		for face := range viscous.Rows {
			cell, step := cellBefore(face, axis, faces, sides)
			for k, pressure := range [...]int{cell, cell + step} {
				if slope := float64(2*k-1) / float64(sides[0]); pressure < cells-1 {
					t.Add(first+face, velocities+pressure, slope)
					t.Add(velocities+pressure, first+face, slope)
				}
			}
		}
		first += viscous.Rows
	}
	t.Rows, t.Cols = velocities+cells-1, velocities+cells-1
	for i := velocities; i < t.Rows && regularization != 0; i++ {
		t.Add(i, i, -regularization)
	}
	return t
}

// cellBefore returns the cell before a face along an axis, and the distance to the one after it.
func cellBefore(face, axis int, faces, sides []int) (cell, step int) {
	stride := 1
	for k, side := range sides {
		if k == axis {
			step = stride
		}
		cell, face, stride = cell+face%faces[k]*stride, face/faces[k], stride*side
	}
	return cell, step
}

// Helmholtz returns the entries of the matrix of damped waves on a grid, with ten
// points to a wavelength. It equals its transpose, and is not Hermitian.
func Helmholtz(sides ...int) (t *Triplets, values []complex128) {
	const squaredWavenumber, damping = 0.395, 0.02
	t = Laplacian(sides...)
	values = make([]complex128, len(t.V), len(t.V)+t.Rows)
	for k, v := range t.V {
		values[k] = complex(v, 0)
	}
	for i := range t.Rows {
		t.Add(i, i, -squaredWavenumber)
		values = append(values, -squaredWavenumber*complex(1, damping))
	}
	return t, values
}
