// Driver reads the inputs, calls every case on each, and writes what came of it.
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func main() {
	data, _ := io.ReadAll(os.Stdin)
	inputs := make([][3]uint64, len(data)/24)
	_, _ = binary.Decode(data, binary.LittleEndian, inputs)
	w := bufio.NewWriter(os.Stdout)
	defer w.Flush()
	for _, f := range all {
		for _, in := range inputs {
			out := make([]uint64, 32)
			text := try(func() { f(in[0], in[1], in[2], out) })
			_ = binary.Write(w, binary.LittleEndian, out)
			fmt.Fprintf(w, "%q\n", text)
		}
	}
}

// try returns where f panicked and with what, or "".
func try(f func()) (text string) {
	defer func() {
		r := recover()
		for skip := 1; r != nil && text == ""; skip++ {
			if _, file, line, _ := runtime.Caller(skip); strings.HasSuffix(filepath.Dir(file), "cases") {
				text = fmt.Sprintf("%s:%d: %v", filepath.Base(file), line, r)
			}
		}
	}()
	f()
	return ""
}
