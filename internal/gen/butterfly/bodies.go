package main

import "math"

// transform describes the discrete Fourier transform of n numbers. It asks for each
// input, and hands on each output, as late and as early as it can, to spare registers.
func (g *graph) transform(n int, input func(i int) number, output func(k int, z number)) {
	if n%2 == 1 {
		g.oddTransform(n, input, output)
		return
	}
	if n == 2 {
		a, b := input(0), input(1)
		output(0, g.plus(a, b))
		output(1, g.minus(a, b))
		return
	}
	outer := min(n/2, 4)
	inner := n / outer
	partial := make([]number, n)
	for i := range outer {
		g.transform(inner, func(j int) number { return input(j*outer + i) }, func(k int, z number) { partial[k*outer+i] = z })
	}
	for k := range inner {
		g.transform(outer, func(i int) number {
			z := partial[k*outer+i]
			sin, cos := math.Sincos(-2 * math.Pi * float64(i*k) / float64(n))
			return g.plus(z.times(cos), z.timesI().times(sin))
		}, func(j int, z number) { output(j*inner+k, z) })
	}
}

// oddTransform folds the inputs into sums and differences, which meet only cosines and only sines.
func (g *graph) oddTransform(n int, input func(i int) number, output func(k int, z number)) {
	first := input(0)
	total := first
	var sums, differences []number
	for i := 1; i <= n/2; i++ {
		a, b := input(i), input(n-i)
		sums, differences = append(sums, g.plus(a, b)), append(differences, g.minus(a, b))
		total = g.plus(total, sums[i-1])
	}
	output(0, total)
	for k := 1; k <= n/2; k++ {
		even, odd := first, number{}
		for i := range sums {
			sin, cos := math.Sincos(2 * math.Pi * float64((i+1)*k%n) / float64(n))
			even, odd = g.plus(even, sums[i].times(cos)), g.plus(odd, differences[i].times(sin))
		}
		output(k, g.minus(even, odd.timesI()))
		output(n-k, g.plus(even, odd.timesI()))
	}
}

// scale multiplies each part of z by the parameter of that name, if there is a name.
func (g *graph) scale(z number, reBy, imBy string) number {
	re, im := z.parts()
	if reBy != "" {
		re = g.apply(multiply, re, g.broadcast(place{array: reBy}))
	}
	return numberOf(re, g.apply(multiply, im, g.broadcast(place{array: imBy})))
}

// butterfly describes one step of a pass.
func (g *graph) butterfly(radix int, f form) *graph {
	g.transform(radix, func(i int) number {
		at := place{"src", i, 0}
		if f.loads {
			return g.scale(g.loadInterleaved(at), "", "im")
		}
		if f.twiddled && i > 0 {
			return g.product(g.load(at), g.broadcastNumber("twiddles", i-1))
		}
		return g.load(at)
	}, func(k int, z number) {
		if at := (place{"dst", k, 0}); f.stores {
			g.storeInterleaved(at, g.scale(z, "re", "im"))
		} else {
			g.store(at, z)
		}
	})
	return g
}

// turn describes the twiddling and transposition of one square block.
func (g *graph) turn() *graph {
	var transpose func(lo, hi int, part func(lane int) *node) []*node
	transpose = func(lo, hi int, part func(lane int) *node) []*node {
		if hi-lo == 1 {
			return []*node{part(lo)}
		}
		left, right := transpose(lo, (lo+hi)/2, part), transpose((lo+hi)/2, hi, part)
		p := unzip
		if hi-lo > g.lanesInBlock {
			p = unzipBlocks
		}
		for i := range left {
			left[i], right[i] = g.shuffle(p, left[i], right[i])
		}
		return append(left, right...)
	}
	imaginary := make([]*node, g.lanes)
	for part, source := range []func(lane int) *node{
		func(lane int) (re *node) {
			row := g.columnOf(lane)
			z := g.product(g.load(place{"ordered", row, 0}), g.broadcastNumber("twiddles", row))
			if g.lanes > 1 {
				z = g.product(z, g.load(place{"fine", 0, 2 * g.lanes * row}))
			}
			re, imaginary[lane] = z.parts()
			return re
		},
		func(lane int) *node { return imaginary[lane] },
	} {
		for lane, v := range transpose(0, g.lanes, source) {
			g.append(node{op: store, args: []*node{v}, at: place{"dst", 0, (2*g.columnOf(lane) + part) * g.lanes}})
		}
	}
	return g
}

// multiplication describes the product of two vectors of interleaved numbers.
func (g *graph) multiplication() *graph {
	z := g.product(g.scale(g.loadInterleaved(place{array: "src"}), "", "sign"), g.loadInterleaved(place{array: "twiddles"}))
	g.storeInterleaved(place{array: "dst"}, g.scale(z, "re", "im"))
	return g
}
