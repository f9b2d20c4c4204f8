package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowKernels emits the matrix-vector products, which read each row of A once:
// dots += alpha*A*x, y += alpha*Aᵀ*weights, or both.
func rowKernels(set instructionSet) {
	const matrix = "rows, n int, alpha float64, a *byte, aRow int, "
	kernel("dotRows", set, matrix+"x, dots *byte)", rowPass{dot: true}.emit)
	kernel("addRows", set, matrix+"weights, y *byte)", rowPass{add: true}.emit)
	kernel("dotAddRows", set, matrix+"x, dots, weights, y *byte)", rowPass{dot: true, add: true}.emit)
}

type rowPass struct{ dot, add bool }

func (r rowPass) emit(p precision) {
	rows, a, aRow, alpha := arg("rows"), arg("a"), newStride(arg("aRow"), 4), p.splat("alpha")
	var dots, weights reg.Register
	if r.dot {
		dots = arg("dots")
	}
	if r.add {
		weights = arg("weights")
	}
	for _, height := range []int{4, 1} {
		unroll := 2
		if height == 1 {
			unroll = 4
		}
		// Sums are kept apart to hide the latency of a fused multiply-add, as far as registers allow.
		chains := unroll
		if r.dot && r.add && p.instructionSet == avx2 {
			chains = 1
		}
		countDown(rows, height, func() {
			var x, y reg.Register
			sums, scales := make([][]reg.VecVirtual, height), make([]reg.VecVirtual, height)
			if r.dot {
				x = arg("x")
				for i := range height * chains {
					sums[i%height] = append(sums[i%height], p.zero())
				}
			}
			if r.add {
				y = arg("y")
				for i := range height {
					scales[i] = p.vector()
					p.packed(broadcast, at(weights, i*p.size), scales[i])
					p.packed(multiply, alpha, scales[i], scales[i])
				}
				build.ADDQ(imm(height*p.size), weights)
			}

			n, column := arg("n"), clone(a)
			advance := func(do emitter, steps, bytes int) {
				countDown(n, steps*bytes/p.size, func() {
					for s := range steps {
						xs, ys := p.vector(), p.vector()
						if r.dot {
							do(move, at(x, s*bytes), xs)
						}
						if r.add {
							do(move, at(y, s*bytes), ys)
						}
						for i := range height {
							v := p.vector()
							do(move, aRow.row(column, i).Offset(s*bytes), v)
							if r.dot {
								do(addProduct, v, xs, sums[i][s%chains])
							}
							if r.add {
								do(addProduct, v, scales[i], ys)
							}
						}
						if r.add {
							do(move, ys, at(y, s*bytes))
						}
					}
					for _, pointer := range []reg.Register{column, x, y} {
						if pointer != nil {
							build.ADDQ(imm(steps*bytes), pointer)
						}
					}
				})
			}
			advance(p.packed, unroll, p.bytes)
			advance(p.packed, 1, p.bytes)
			p.finish(n, advance, func() {
				for i := 0; r.dot && i < height; i++ {
					for _, other := range sums[i][1:] {
						p.packed(add, other, sums[i][0], sums[i][0])
					}
					p.fold(add, sums[i][0])
				}
			})
			if r.dot {
				for i, sum := range sums {
					v := p.vector()
					p.scalar(move, at(dots, i*p.size), v)
					p.scalar(addProduct, alpha, sum[0], v)
					p.scalar(move, v, at(dots, i*p.size))
				}
				build.ADDQ(imm(height*p.size), dots)
			}
			build.LEAQ(operand.Mem{Base: a, Index: aRow.one, Scale: uint8(height)}, a)
		})
	}
}
