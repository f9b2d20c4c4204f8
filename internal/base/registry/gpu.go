package registry

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/godpp/godpp/internal/base/check"
)

// GPU is a function's form for a real GPU.
type GPU struct {
	// Source is CUDA C++ that follows go1.cuh and ends with a struct Function, or "" if there is none.
	Source string
	// Refusal gives the file, line and construct that kept it from having a Source.
	Refusal string
	// Sites are the places where it can panic. The C++ numbers them from 1.
	Sites []Site
	// Writes are the receiver's slices that it may write, as field paths such as "grid.cells".
	// "" is the receiver itself, and the path of an array stands for all its elements.
	Writes []string
	// WritesParam says whether it may write through a parameter.
	WritesParam bool
	// SharedBytes is the dynamic shared memory that a kernel's block needs.
	SharedBytes int
}

// A Site is a place where a function can panic.
type Site struct {
	// Where is "name.go:line".
	Where string
	// Kind is one of the constants below. Generated code holds their values.
	Kind string
	// Text is the argument of a PanicString, or the message of an Invalid, with %a and %b for the operands.
	Text string
	// Unsigned says that the first operand has an unsigned type.
	Unsigned bool
}

// The kinds of Site. Those of a slice expression show where the bad operand a and its limit b stand.
const (
	Index          = "[a]"
	SliceLow       = "[a:b]"
	SliceLength    = "[:a] len"
	SliceCapacity  = "[:a] cap"
	Slice3Low      = "[a:b:]"
	Slice3High     = "[:a:b]"
	Slice3Length   = "[::a] len"
	Slice3Capacity = "[::a] cap"
	ShortSlice     = "array"
	Divide         = "divide"
	Overflow       = "overflow"
	Shift          = "shift"
	Nil            = "nil"
	PanicString    = "panic string"
	PanicInt       = "panic int"
	// Invalid is no panic, but a kernel's bad argument to package device.
	Invalid = "invalid"
)

const sliceBounds = "slice bounds out of range "

// messages has Go's words for each kind, and those for a negative operand where they differ.
var messages = map[string]struct{ usual, negative string }{
	Index:          {"index out of range [%a] with length %b", "index out of range [%a]"},
	SliceLow:       {sliceBounds + "[%a:%b]", sliceBounds + "[%a:]"},
	SliceLength:    {sliceBounds + "[:%a] with length %b", sliceBounds + "[:%a]"},
	SliceCapacity:  {sliceBounds + "[:%a] with capacity %b", sliceBounds + "[:%a]"},
	Slice3Low:      {sliceBounds + "[%a:%b:]", sliceBounds + "[%a::]"},
	Slice3High:     {sliceBounds + "[:%a:%b]", sliceBounds + "[:%a:]"},
	Slice3Length:   {sliceBounds + "[::%a] with length %b", sliceBounds + "[::%a]"},
	Slice3Capacity: {sliceBounds + "[::%a] with capacity %b", sliceBounds + "[::%a]"},
	ShortSlice:     {usual: "cannot convert slice with length %b to array or pointer to array with length %a"},
	Divide:         {usual: "integer divide by zero"},
	Overflow:       {usual: "integer overflow"},
	Shift:          {usual: "negative shift amount"},
	Nil:            {usual: "invalid memory address or nil pointer dereference"},
}

// A runtimeError is a [runtime.Error] that happened on a GPU.
type runtimeError string

func (e runtimeError) Error() string { return "runtime error: " + string(e) }

func (runtimeError) RuntimeError() {}

// Panic returns what Go would have panicked with, and where, for the fields of a go::Fault.
// At an Invalid site, the value is the error to return.
func (g GPU) Panic(site uint32, a, b int64) (value any, where string) {
	if site == 0 || uint64(site) > uint64(len(g.Sites)) {
		return runtimeError(fmt.Sprint("a fault at the unknown site ", site)), ""
	}
	s := g.Sites[site-1]
	message, first := messages[s.Kind].usual, strconv.FormatInt(a, 10)
	if s.Unsigned {
		first = strconv.FormatUint(uint64(a), 10)
	} else if negative := messages[s.Kind].negative; a < 0 && negative != "" {
		message = negative
	}
	operands := strings.NewReplacer("%a", first, "%b", strconv.FormatInt(b, 10))
	switch s.Kind {
	case PanicString:
		return s.Text, s.Where
	case PanicInt:
		return int(a), s.Where
	case Invalid:
		return fmt.Errorf("%w: %s", check.ErrInvalid, operands.Replace(s.Text)), s.Where
	}
	return runtimeError(operands.Replace(message)), s.Where
}
