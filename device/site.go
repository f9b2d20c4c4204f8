package device

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"
)

// A site is a line of source code.
type site struct {
	file string
	line int
}

func (s site) String() string { return fmt.Sprintf("%s:%d", path.Base(s.file), s.line) }

// siteOf returns the line of a program counter from runtime.Callers.
func siteOf(pc uintptr) site {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return site{frame.File, frame.Line}
}

// callerSite returns the innermost line on the stack that is the user's: outside
// this module's packages, or in a test of theirs.
func callerSite() site {
	module := path.Dir(reflect.TypeFor[site]().PkgPath()) + "/"
	var pcs [32]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for {
		frame, more := frames.Next()
		ours := strings.HasPrefix(frame.Function, module) && !strings.HasSuffix(frame.File, "_test.go")
		if !ours || !more {
			return site{frame.File, frame.Line}
		}
	}
}
