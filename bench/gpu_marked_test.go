package bench

//go:generate go run ../cmd/godppgen

// peers/cub/thrust.cu has each of these as a lambda.

type gpuSaxpy struct {
	a    float32
	x, y []float32
}

//godpp:compile
func (s gpuSaxpy) at(i int) { s.y[i] += s.a * s.x[i] }

//godpp:compile
func gpuOdd(x uint32) bool { return x&1 == 1 }

//godpp:compile
func gpuSquare(x float32) float32 { return x * x }

// A gpuAffine is the map from x to scale*x + shift.
type gpuAffine struct{ scale, shift float32 }

//godpp:compile
func gpuCompose(f, g gpuAffine) gpuAffine {
	return gpuAffine{f.scale * g.scale, f.shift*g.scale + g.shift}
}
