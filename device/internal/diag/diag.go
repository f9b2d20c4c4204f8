// Package diag holds what the device's errors, findings, profiles and drawings
// share: source lines, places in a grid, and users' names made safe to print.
package diag

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/godpp/godpp/device/internal/grid"
)

// A Site is a line of source code.
type Site struct {
	File string
	Line int
}

func (s Site) String() string { return fmt.Sprintf("%s:%d", path.Base(s.File), s.Line) }

// SiteOf returns the line of a program counter from runtime.Callers.
func SiteOf(pc uintptr) Site {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return Site{frame.File, frame.Line}
}

// Caller returns the innermost line on the stack that is the user's: outside
// this module's packages, or in a test of theirs.
func Caller() Site {
	module := strings.TrimSuffix(reflect.TypeFor[Site]().PkgPath(), "device/internal/diag")
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for {
		frame, more := frames.Next()
		ours := strings.HasPrefix(frame.Function, module) && !strings.HasSuffix(frame.File, "_test.go")
		if !ours || !more {
			return Site{frame.File, frame.Line}
		}
	}
}

// Place names a block of a kernel, and a thread of it unless that is nil.
func Place(kernel string, block grid.Dim, thread *grid.Dim) string {
	text := fmt.Sprintf("kernel %q, block %v", kernel, block)
	if thread != nil {
		text += fmt.Sprintf(", thread %v", *thread)
	}
	return text
}

// Printable returns name with a Go escape, such as \t or \xff, in place of each
// byte that is not UTF-8 and each character that would act on the text around
// it, or that XML forbids.
func Printable(name string) string {
	var text strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		char := name[:size]
		if r == utf8.RuneError && size == 1 ||
			unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point) {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		text.WriteString(char)
		name = name[size:]
	}
	return text.String()
}
