// Package avx2 writes Go assembly for the loops of package dataflow.
//
// One iteration takes a fixed number of elements, its step. A node then needs one
// vector or several, its parts, according to the size of its type. Parts are emitted
// on demand, depth first, so that few of them are live at once.
package avx2

import (
	"fmt"
	"strings"

	"github.com/godpp/godpp/internal/translate/dataflow"
)

// The general registers. R14, R15 and BP belong to Go.
const (
	doneRegister    = "AX"
	countRegister   = "CX"
	scratchRegister = "DX"
	frameRegister   = "BX" // the stack, aligned for vectors
)

var streamRegisters = []string{"SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13"}

// A File is an assembly file that is being written. Its zero value is empty.
type File struct {
	routines  strings.Builder
	constants constants
}

// A Routine is a function in a [File]. Its first parameter is n, a positive multiple of Step.
// It returns how many elements it did, which is n unless the Go function would panic on one.
type Routine struct {
	Step   int
	Params []Param
}

// A Param is the address of a stream's first element, or else the Go expression Value.
type Param struct {
	Name, Type string
	Stream     *dataflow.Stream
	Value      string

	offset int
}

func (p Param) operand() string { return fmt.Sprintf("%s+%d(FP)", p.Name, p.offset) }

// Text returns the routines and their data, or nothing if there are none.
func (f *File) Text() string {
	if f.routines.Len() == 0 {
		return ""
	}
	return "#include \"textflag.h\"\n" + f.routines.String() + f.constants.text.String()
}

// Add writes the routine for a loop.
func (f *File) Add(name string, loop *dataflow.Loop) Routine {
	e := emit(loop, &f.constants)
	e.write(&f.routines, name)
	return e.Routine
}

// OnlyShuffles reports whether a loop stores structs, and needs more instructions
// for each than scalar code would, since it must part their fields and join them again.
func OnlyShuffles(loop *dataflow.Loop) bool {
	scalar, structs := 0, false
	for _, s := range loop.Streams {
		scalar, structs = scalar+len(s.Stores), structs || len(s.Stores) > 1
	}
	for _, n := range loop.Nodes {
		if n.Varies {
			scalar++
		}
	}
	if !structs {
		return false
	}
	e := emit(loop, &constants{})
	return len(e.body) > scalar*e.Step
}

func emit(loop *dataflow.Loop, data *constants) *emitter {
	e := &emitter{
		program: program{constants: data, known: map[string]*vector{}},
		Routine: Routine{Step: stepOf(loop)},
		loop:    loop,
		parts:   map[partKey]*vector{},
		widths:  map[*dataflow.Node]int{},
	}
	e.declareParams()
	e.iteration()
	return e
}

// An emitter turns one loop into a program.
type emitter struct {
	program
	Routine
	loop    *dataflow.Loop
	streams []Param // the first ones have registers
	result  Param
	parts   map[partKey]*vector
	widths  map[*dataflow.Node]int
}

// stepOf fills a vector with the smallest type. A short loop is unrolled to four vectors of the largest.
func stepOf(loop *dataflow.Loop) int {
	smallest, largest := 8, 1
	for _, n := range loop.Nodes {
		if n.Op == dataflow.Load || n.Varies && n.Type != dataflow.Boolean {
			smallest, largest = min(smallest, n.Type.Size), max(largest, n.Type.Size)
		}
	}
	for _, s := range loop.Streams {
		for _, store := range s.Stores {
			smallest, largest = min(smallest, store.Value.Type.Size), max(largest, store.Value.Type.Size)
		}
	}
	vectors := 1
	if len(loop.Nodes) <= 16 {
		vectors = 4
	} else if len(loop.Nodes) <= 48 {
		vectors = 2
	}
	return max(vectorBytes/smallest, vectors*vectorBytes/largest)
}

// declareParams lays out what the nodes and stores need.
func (e *emitter) declareParams() {
	end := 0
	place := func(p Param, size int) Param {
		p.offset = (end + size - 1) / size * size
		end = p.offset + size
		return p
	}
	e.Params = []Param{place(Param{Name: "n", Type: "int", Value: "n"}, 8)}
	loaded, indexed := map[*dataflow.Stream]bool{}, false
	for _, n := range e.loop.Nodes {
		loaded[n.Stream], indexed = true, indexed || n.Op == dataflow.Index
	}
	if indexed {
		e.Params = append(e.Params, place(Param{Name: "lo", Type: "int", Value: "lo"}, 8))
	}
	for i, s := range e.loop.Streams {
		if loaded[s] || len(s.Stores) > 0 {
			e.streams = append(e.streams, place(Param{Name: Name(s.Slice, i), Type: "*byte", Stream: s}, 8))
		}
	}
	e.Params = append(e.Params, e.streams...)
	number := len(e.loop.Streams)
	for _, n := range e.loop.Nodes {
		if n.Op == dataflow.Input {
			e.Params = append(e.Params, place(Param{Name: Name(n.Path, number), Type: n.Type.String(), Value: inputValue(n)}, n.Type.Size))
			number++
		}
	}
	e.result = place(Param{Name: "done"}, 8)
}

func inputValue(n *dataflow.Node) string { return fmt.Sprintf("%s(%s)", n.Type, n.Path) }

// Name returns a name for a Go expression, from its last word and a number. Neither Go nor its assembler reserves it.
func Name(expression string, number int) string {
	words := strings.FieldsFunc(strings.ToLower(expression), func(r rune) bool { return r < 'a' || r > 'z' })
	word := words[len(words)-1]
	if strings.HasSuffix(word, "int") || word == "float" || word == "compiled" {
		word += "s"
	}
	return fmt.Sprint(word, number)
}

// argument returns the operand for the parameter with a value.
func (e *emitter) argument(value string) (operand string) {
	for _, p := range e.Params {
		if p.Value == value {
			operand = p.operand()
		}
	}
	return operand
}

// write prints the routine around the program's loop.
func (e *emitter) write(out *strings.Builder, name string) {
	setup, body, slots := e.allocate()
	frame, note := 0, ""
	if slots > 0 {
		frame = (slots + 1) * vectorBytes
	}
	printLines := func(lines ...line) {
		for _, l := range lines {
			op, operands, _ := strings.Cut(l.text, " ")
			text := fmt.Sprintf("%-12s %s", op, operands)
			if l.note != note && l.note != "" {
				text = fmt.Sprintf("%-48s // %s", text, l.note)
			}
			note = l.note
			fmt.Fprintf(out, "\t%s\n", strings.TrimSpace(text))
		}
	}
	printf := func(format string, args ...any) { printLines(line{text: fmt.Sprintf(format, args...)}) }

	fmt.Fprintf(out, "\n// %d elements at a time.\nTEXT ·%s(SB), $%d-%d\n", e.Step, name, frame, e.result.offset+8)
	printf("XORL %s, %[1]s", doneRegister)
	if e.loop.MayFuse {
		out.WriteString("#ifndef GOAMD64_v1\n#ifndef GOAMD64_v2\n")
		printLines(line{"JMP finish", "Go may fuse x*y + z in this build, and the loop does not"})
		out.WriteString("#endif\n#endif\n")
	}
	printf("MOVQ %s, %s", e.argument("n"), countRegister)
	for i, s := range e.streams[:min(len(e.streams), len(streamRegisters))] {
		printf("MOVQ %s, %s", s.operand(), streamRegisters[i])
	}
	if slots > 0 {
		printf("LEAQ %d(SP), %s", vectorBytes-1, frameRegister)
		printf("ANDQ $-%d, %s", vectorBytes, frameRegister)
	}
	printLines(setup...)
	printf("PCALIGN $32")
	out.WriteString("\nloop:\n")
	printLines(body...)
	for i, s := range e.streams {
		pointer := s.operand()
		if i < len(streamRegisters) {
			pointer = streamRegisters[i]
		}
		printf("ADDQ $%d, %s", e.Step*s.Stream.Size, pointer)
	}
	printf("ADDQ $%d, %s", e.Step, doneRegister)
	printf("CMPQ %s, %s", doneRegister, countRegister)
	printf("JLT loop")
	out.WriteString("\nfinish:\n")
	printf("VZEROUPPER")
	printf("MOVQ %s, %s", doneRegister, e.result.operand())
	printf("RET")
}
