package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/godpp/godpp/internal/gen/emit"
)

const vectorBytes = 32

func constant(name string, value int32) reg.VecVirtual {
	v := YMM()
	VMOVDQU(emit.Dwords(name, 8, func(int) int { return int(value) }), v)
	return v
}

// hash emits hashing.Hash for codes of one width, eight at a time.
func hash(width int) {
	TEXT(fmt.Sprint("hash", width), attr.NOSPLIT, "func(hashes []uint32, codes []byte, seed []uint32)")
	Pragma("noescape")
	hashes, codes, seed, index := emit.Base("hashes"), emit.Base("codes"), Mem{Base: emit.Base("seed")}, emit.Zero()
	golden, key, odd := constant("golden", 0x9E3779B9-1<<32), YMM(), YMM()
	switch width {
	case 4:
		VPBROADCASTD(seed, key)
		VPBROADCASTD(seed.Offset(4), odd)
		VPOR(constant("ones", 1), odd, odd)
	case 8:
		VPBROADCASTQ(seed, key)
	case 16:
		VBROADCASTI128(seed, key)
	default:
		VMOVDQU(seed, key)
	}
	keys := []reg.VecVirtual{key} // for each vector of a code
	if width > vectorBytes {
		keys = append(keys, YMM())
		VMOVDQU(seed.Offset(vectorBytes), keys[1])
	}
	emit.Loop("vectors", index, emit.Length("hashes"), 8, func() {
		for line := 0; line < 8*width; line += 64 {
			PREFETCHT1(Mem{Base: codes, Disp: pageBytes + line})
		}
		x := YMM()
		if width == 4 {
			VPXOR(Mem{Base: codes}, key, x)
			VPMULLD(odd, x, x)
		} else {
			sums := foldPairs(codes, keys, width, 0, width/4)
			VMOVDQU(emit.Dwords(fmt.Sprint("inOrder", width), 8, func(code int) int { return slices.Index(sums.codes, code) }), x)
			VPERMD(sums.v, x, x)
		}
		for _, shift := range []U8{16, 15} {
			high := YMM()
			VPSRLD(shift, x, high)
			VPXOR(high, x, x)
			VPMULLD(golden, x, x)
		}
		VMOVDQU(x, Mem{Base: hashes, Index: index, Scale: 4})
		ADDQ(I32(8*width), codes)
	})
	emit.Finish()
}

// partial is a vector of sums, and the code that each lane's is from.
type partial struct {
	v     reg.VecVirtual
	codes []int
}

// foldPairs returns the sums of the folded pairs in the vectors [lo, hi) of codes.
func foldPairs(codes reg.Register, keys []reg.VecVirtual, width, lo, hi int) partial {
	out := partial{v: YMM()}
	var a, b partial
	if hi-lo > 2 {
		a, b = foldPairs(codes, keys, width, lo, (lo+hi)/2), foldPairs(codes, keys, width, (lo+hi)/2, hi)
		if a.codes[0] == a.codes[4] && a.codes[0] != a.codes[1] { // what is left to add is in the other half
			other := YMM()
			VPERM2I128(U8(0x20), b.v, a.v, out.v)
			VPERM2I128(U8(0x31), b.v, a.v, other)
			VPADDD(other, out.v, out.v)
			return partial{out.v, slices.Concat(a.codes[:4], b.codes[:4])}
		}
		VPHADDD(b.v, a.v, out.v)
	} else {
		const evens, odds = 0x88, 0xDD
		high := YMM()
		a, b = products(codes, keys[0], width, lo), products(codes, keys[len(keys)-1], width, lo+1)
		VSHUFPS(U8(evens), b.v, a.v, out.v)
		VSHUFPS(U8(odds), b.v, a.v, high)
		VPXOR(high, out.v, out.v)
	}
	for half := 0; half < 8; half += 4 { // both ways merge neighbours within each half
		out.codes = append(out.codes, a.codes[half], a.codes[half+2], b.codes[half], b.codes[half+2])
	}
	return out
}

// products multiplies the pairs of one vector of codes, with the key added.
func products(codes reg.Register, key reg.VecVirtual, width, vector int) partial {
	out, high := partial{v: YMM()}, YMM()
	VPADDD(Mem{Base: codes, Disp: vector * vectorBytes}, key, out.v)
	VPSRLQ(U8(32), out.v, high)
	VPMULUDQ(high, out.v, out.v)
	for lane := range 8 {
		out.codes = append(out.codes, (vector*vectorBytes+4*lane)/width)
	}
	return out
}
