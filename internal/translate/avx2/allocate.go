package avx2

import (
	"fmt"
	"regexp"
	"slices"
)

const registers = 16

// A line is finished assembly.
type line struct{ text, note string }

var placeholder = regexp.MustCompile(`%[yxmYXT]`)

// An allocation gives registers to straight-line code. When none is free, it moves
// to the stack the vector whose next use is furthest away.
type allocation struct {
	lines []line
	used  int // registers from this one on have never been touched
	slots int // of the stack, likewise

	held      [registers]*vector
	pinned    int               // the last registers hold invariants throughout
	uses      map[*vector][]int // the instructions still to read a vector
	spilled   map[*vector]string
	freeSlots []string
}

// allocate returns the code before the loop, that of the loop, and the number of vectors on the stack.
func (p *program) allocate() (setup, body []line, slots int) {
	var invariants []*vector
	reads := map[*vector]int{}
	for _, in := range p.body {
		for _, v := range in.operands {
			if reads[v]++; v.invariant && reads[v] == 1 {
				invariants = append(invariants, v)
			}
		}
	}
	slices.SortStableFunc(invariants, func(a, b *vector) int { return reads[b] - reads[a] })

	// The setup leaves on the stack what the loop needs from it.
	before, addresses := &allocation{}, map[*vector]string{}
	var code []instruction
	for _, in := range p.setup {
		if code = append(code, in); reads[in.result] > 0 {
			addresses[in.result] = before.slot()
			code = append(code, instruction{"VMOVDQU %y, " + addresses[in.result], []*vector{in.result}, nil, in.note})
		}
	}
	before.run(code)
	for v, address := range addresses {
		v.address = address
	}

	// Registers that the loop can spare hold the invariants that it reads most.
	trial := &allocation{}
	trial.run(p.body)
	loop := &allocation{slots: len(addresses), pinned: min(len(invariants), registers-trial.used)}
	for i, v := range invariants[:loop.pinned] {
		loop.held[registers-1-i] = v
		before.lines = append(before.lines, line{text: fmt.Sprintf("VMOVDQU %s, Y%d", v.address, registers-1-i)})
	}
	loop.run(p.body)
	return before.lines, loop.lines, max(before.slots, loop.slots)
}

func (a *allocation) slot() (address string) {
	if n := len(a.freeSlots); n > 0 {
		address, a.freeSlots = a.freeSlots[n-1], a.freeSlots[:n-1]
		return address
	}
	a.slots++
	return fmt.Sprintf("%d(%s)", (a.slots-1)*vectorBytes, frameRegister)
}

func (a *allocation) run(code []instruction) {
	a.uses, a.spilled = map[*vector][]int{}, map[*vector]string{}
	for i, in := range code {
		for _, v := range in.operands {
			a.uses[v] = append(a.uses[v], i)
		}
	}
	for _, in := range code {
		a.place(in)
	}
}

func (a *allocation) emit(note, format string, args ...any) {
	a.lines = append(a.lines, line{fmt.Sprintf(format, args...), note})
}

func (a *allocation) register(v *vector) int { return slices.Index(a.held[:], v) }

// location returns the register of v, or else its place in memory.
func (a *allocation) location(v *vector) string {
	if r := a.register(v); r >= 0 {
		return fmt.Sprint("Y", r)
	}
	return v.address + a.spilled[v]
}

// take gives v a register that holds none of keep.
func (a *allocation) take(v *vector, keep []*vector, note string) int {
	r := slices.Index(a.held[:registers-a.pinned], nil)
	if r < 0 {
		for i, other := range a.held[:registers-a.pinned] {
			if !slices.Contains(keep, other) && (r < 0 || a.uses[other][0] > a.uses[a.held[r]][0]) {
				r = i
			}
		}
		if evicted := a.held[r]; a.spilled[evicted] == "" {
			a.spilled[evicted] = a.slot()
			a.emit(note, "VMOVDQU Y%d, %s", r, a.spilled[evicted])
		}
	}
	a.held[r], a.used = v, max(a.used, r+1)
	return r
}

// releaseRegister frees the register of a vector that is dead, or that is also in memory.
func (a *allocation) releaseRegister(v *vector) {
	if r := a.register(v); r >= 0 && r < registers-a.pinned && (len(a.uses[v]) == 0 || v.address != "") {
		a.held[r] = nil
	}
}

func (a *allocation) releaseSlot(v *vector) {
	if slot := a.spilled[v]; len(a.uses[v]) == 0 && slot != "" {
		a.freeSlots = append(a.freeSlots, slot)
		delete(a.spilled, v)
	}
}

func (a *allocation) place(in instruction) {
	marks := placeholder.FindAllString(in.text, -1) // the result's is last
	for i, v := range in.operands {
		if (marks[i] == "%y" || marks[i] == "%x") && a.register(v) < 0 {
			from := a.location(v)
			a.emit(in.note, "VMOVDQU %s, Y%d", from, a.take(v, in.operands, in.note))
		}
	}
	var names []string
	for i, v := range in.operands {
		name := a.location(v)
		if marks[i] == "%T" {
			r := a.take(in.result, in.operands, in.note)
			a.emit(in.note, "VMOVDQU %s, Y%d", name, r)
			name = fmt.Sprint("Y", r)
		}
		names = append(names, name)
	}
	for _, v := range in.operands {
		a.uses[v] = a.uses[v][1:]
		a.releaseRegister(v)
	}
	if len(names) < len(marks) {
		names = append(names, fmt.Sprint("Y", a.take(in.result, nil, in.note)))
	}
	a.emit(in.note, "%s", placeholder.ReplaceAllStringFunc(in.text, func(mark string) (name string) {
		if name, names = names[0], names[1:]; mark == "%x" || mark == "%X" {
			return "X" + name[1:]
		}
		return name
	}))
	// Not sooner: making room for the result could have overwritten an operand on the stack.
	for _, v := range in.operands {
		a.releaseSlot(v)
	}
	if in.result != nil {
		a.releaseRegister(in.result)
	}
}
