package kernels

import (
	_ "embed"
	"fmt"
	"regexp"

	"github.com/godpp/godpp/cuda/internal/gokernel"
)

//go:embed ptx/gokernel.ptx
var goPTX string

// writeGo writes the kernels that are translated from Go. It drops their line numbers, so that editing a comment leaves the PTX current.
func writeGo(u *unit) {
	u.include("gokernel.cuh")
	forms, err := gokernel.Forms()
	if err != nil {
		fmt.Fprintf(&u.Builder, "#error %q\n", err.Error())
	}
	lineNumber := regexp.MustCompile(`(?m)^#line .*\n`)
	for _, f := range forms {
		fmt.Fprintf(&u.Builder, "namespace %s_source {\n%s}\nGO_KERNEL(%[1]s)\n", f.Name, lineNumber.ReplaceAllString(f.Source, ""))
	}
}
