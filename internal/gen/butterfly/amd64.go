package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// An x86 emits one routine's instructions, for vectors and floats of so many bytes.
//
// SI and DI point at the rows being read and written, R8 and R10 are their strides, and R9 and R11
// three times those. DX points at the twiddles, and R14 at the spill area. AX is for addresses.
type x86 struct {
	text
	vectorBytes, size int
	offsets           map[string]int // of the parameters
	constants         map[uint64]bool
	inAX              place // the row that AX leads to
	slots             int
}

func (x *x86) lanes() int       { return x.vectorBytes / x.size }
func (x *x86) newGraph() *graph { return newGraph(x.lanes(), 16/x.size) }
func (x *x86) float() string    { return fmt.Sprint("float", 8*x.size) }

// parameter returns the operand for a parameter, or for a part of one such as dst_base.
func (x *x86) parameter(name string) string { return fmt.Sprintf("%s+%d(FP)", name, x.offsets[name]) }

// do emits instructions. In them, PD and SD stand for the suffixes of this size of float, V0 for a vector
// register, {name} for a parameter, and SIZE, VECTOR and ROW for the bytes of a float, a vector and two.
func (x *x86) do(lines string, args ...any) {
	suffix := "SD"[x.size/8 : x.size/8+1]
	pairs := []string{
		"PD ", "P" + suffix + " ", "SD ", "S" + suffix + " ",
		"SIZE", fmt.Sprint(x.size), "VECTOR", fmt.Sprint(x.vectorBytes), "ROW", fmt.Sprint(2 * x.vectorBytes),
	}
	for name := range x.offsets {
		pairs = append(pairs, "{"+name+"}", x.parameter(name))
	}
	lines = strings.NewReplacer(pairs...).Replace(strings.TrimSpace(fmt.Sprintf(lines, args...)))
	for line := range strings.Lines(strings.ReplaceAll(lines, " V", " "+"YZ"[x.vectorBytes/64:][:1])) {
		if line = strings.TrimSpace(line); !strings.HasSuffix(line, ":") {
			line = "\t" + line
		}
		x.line("%s", line)
	}
}

func (x *x86) address(at place) string {
	displacement := at.offset * x.size
	base, stride, triple := "SI", "R8", "R9"
	switch at.array {
	case "dst":
		base, stride, triple = "DI", "R10", "R11"
	case "twiddles":
		return fmt.Sprintf("%d(DX)", displacement)
	case "fine":
		return fmt.Sprintf("%d(R8)", displacement)
	case "ordered":
		if at.offset == 0 {
			x.do("MOVLQSX %d(R9), AX", 4*at.row)
		}
		return fmt.Sprintf("%d(SI)(AX*SIZE)", displacement)
	case "re", "im", "sign":
		return x.parameter(at.array)
	}
	index := map[int]string{1: stride + "*1", 2: stride + "*2", 3: triple + "*1", 4: stride + "*4", 6: triple + "*2", 8: stride + "*8", 12: triple + "*4"}
	if at.row == 0 {
		return fmt.Sprintf("%d(%s)", displacement, base)
	}
	if index[at.row] != "" {
		return fmt.Sprintf("%d(%s)(%s)", displacement, base, index[at.row])
	}
	if nearby := (place{at.array, at.row &^ 3, 0}); x.inAX != nearby {
		x.inAX = nearby
		x.do("LEAQ (%s)(%s), AX", base, index[nearby.row])
	}
	return fmt.Sprintf("%d(AX)(%s)", displacement, index[at.row&3])
}

func (x *x86) compute(n *node, args []int, to int) {
	switch n.op {
	case load:
		x.do("VMOVUPD %s, V%d", x.address(n.at), to)
	case store:
		x.do("VMOVUPD V%d, %s", args[0], x.address(n.at))
	case broadcast:
		x.do("VBROADCASTSD %s, V%d", x.address(n.at), to)
	case constant:
		bits := math.Float64bits(n.value)
		if x.size == 4 {
			bits = uint64(math.Float32bits(float32(n.value)))
		}
		x.constants[bits] = true
		x.do("VBROADCASTSD bits%x<>(SB), V%d", bits, to)
	case multiplyAdd, multiplySubtract:
		name := map[opcode]string{multiplyAdd: "VFMADD", multiplySubtract: "VFNMADD"}[n.op]
		if to == args[2] {
			x.do("%s231PD V%d, V%d, V%d", name, args[1], args[0], to)
		} else {
			x.do("%s213PD V%d, V%d, V%d", name, args[2], args[0]+args[1]-to, to)
		}
	default:
		x.do("%s V%d, V%d, V%d", x.mnemonic(n), args[1], args[0], to)
	}
}

func (x *x86) mnemonic(n *node) string {
	var twins [2]string
	switch {
	case n.op != shuffle:
		return map[opcode]string{add: "VADDPD", subtract: "VSUBPD", multiply: "VMULPD"}[n.op]
	case n.pattern == unzipBlocks && x.vectorBytes == 32:
		twins = [2]string{"VPERM2F128 $0x20,", "VPERM2F128 $0x31,"}
	case n.pattern == unzipBlocks:
		twins = [2]string{"VSHUFF64X2 $0x88,", "VSHUFF64X2 $0xdd,"}
	case n.pattern == unzip && x.size == 4:
		twins = [2]string{"VSHUFPS $0x88,", "VSHUFPS $0xdd,"}
	default:
		twins = [2]string{"VUNPCKLPD", "VUNPCKHPD"}
	}
	if n.twin {
		return twins[1]
	}
	return twins[0]
}

func (x *x86) copy(from, to int)  { x.do("VMOVAPD V%d, V%d", from, to) }
func (x *x86) spill(r, slot int)  { x.do("VMOVAPD V%d, %d(R14)", r, slot*x.vectorBytes) }
func (x *x86) reload(slot, r int) { x.do("VMOVAPD %d(R14), V%d", slot*x.vectorBytes, r) }

func (x *x86) graph(g *graph) {
	x.inAX = place{}
	x.slots = emitGraph(x, g, x.vectorBytes/2)
}

// layOut finds the offset of each parameter, and returns the size of all.
func (x *x86) layOut(parameters string) (size int) {
	x.offsets = map[string]int{}
	fields := strings.Split(parameters, ", ")
	for i, field := range fields {
		name, _, _ := strings.Cut(field, " ")
		typed := fields[i+slices.IndexFunc(fields[i:], func(f string) bool { return strings.Contains(f, " ") })]
		parts, each := []string{""}, 8
		switch {
		case strings.Contains(typed, "[]"):
			parts = []string{"_base", "_len", "_cap"}
		case strings.HasSuffix(typed, x.float()):
			each = x.size
		}
		for _, part := range parts {
			x.offsets[name+part] = size
			size += each
		}
	}
	return size
}

// amd64Files writes the AVX2 and AVX-512 routines, and their declarations.
func amd64Files() (assembly, declarations *text) {
	assembly, declarations = &text{}, &text{}
	assembly.line("//go:build !purego\n\n#include \"textflag.h\"")
	declarations.line("//go:build !purego\n\npackage butterfly")
	constants := map[uint64]bool{}
	for _, vectorBytes := range []int{32, 64} {
		for _, size := range []int{4, 8} {
			suffix := fmt.Sprintf("F%d%s", 8*size, []string{"AVX2", "AVX512"}[vectorBytes/64])
			float := fmt.Sprint("float", 8*size)
			routine := func(name, parameters string, body func(*x86)) string {
				x := &x86{vectorBytes: vectorBytes, size: size, constants: constants}
				parameters = fmt.Sprintf(parameters, float)
				arguments := x.layOut(parameters)
				body(x)
				declarations.line("\n//go:noescape\nfunc %s%s(%s)", name, suffix, parameters)
				if x.slots == 0 {
					assembly.line("\nTEXT ·%s%s(SB), NOSPLIT, $0-%d", name, suffix, arguments)
				} else {
					assembly.line("\nTEXT ·%s%s(SB), $%d-%d", name, suffix, x.slots*vectorBytes+64, arguments)
					assembly.line("\tLEAQ 63(SP), R14\n\tANDQ $-64, R14")
				}
				assembly.line("%s\tVZEROUPPER\n\tRET", x.String())
				return name + suffix
			}
			passes := eachPass([]int{1, 2, 3, 4, 5, 8, 16}, float, func(radix int, f form) string {
				return routine(fmt.Sprint(f.name, radix), passParameters, func(x *x86) { x.pass(radix, f) })
			})
			declarations.line("\nvar kernels%s = Kernels[%s]{\nLanes: %d, turn: %s, prime: %s, multiply: %s,\n%s\n}", suffix, float, vectorBytes/size,
				routine("turn", turnParameters, (*x86).turn), routine("prime", primeParameters, (*x86).prime),
				routine("multiply", multiplyParameters, (*x86).multiply), passes)
		}
	}
	for _, bits := range slices.Sorted(maps.Keys(constants)) {
		assembly.line("\nDATA bits%x<>(SB)/8, $%#[1]x\nGLOBL bits%[1]x<>(SB), RODATA|NOPTR, $8", bits)
	}
	return assembly, declarations
}
