package rows

import (
	"bytes"
	"index/suffixarray"
	"io/fs"
	"os"
	"os/exec"
	"path"

	"github.com/godpp/godpp/bench/peers/internal/native"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/suffix"
)

// Text is the section of package suffix.
const Text Section = "Suffix arrays"

func suffixRows() []Row {
	const n = 100_000_000
	return []Row{
		work{"suffix/go-source", func(b *bench) { sortingSuffixes(b, goSource) }}.at(Text, n, Aim{Speed: 1.5}),
		work{"suffix/one-letter", func(b *bench) { sortingSuffixes(b, func([]byte) {}) }}.at(Text, n),
	}
}

// goSource fills text with the Go files of the toolchain, and repeats them if they run out.
func goSource(text []byte) {
	root, filled := os.DirFS(string(bytes.TrimSpace(must(exec.Command("go", "env", "GOROOT").Output())))), 0
	must(0, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if filled == len(text) {
			return fs.SkipAll
		}
		if err == nil && !entry.IsDir() && path.Ext(name) == ".go" {
			filled += copy(text[filled:], must(fs.ReadFile(root, name)))
		}
		return err
	}))
	for filled < len(text) {
		filled += copy(text[filled:], text[:filled])
	}
}

func sortingSuffixes(b *bench, write func(text []byte)) {
	text, order, lengths := shared[byte](b, b.n), shared[int32](b, b.n), private[int32](b, b.n)
	clear(text)
	write(text)
	b.library(func(p policy.Policy, _ int) error { return suffix.Array(p, order, text) })
	b.natives("suffix", native.Divsufsort)
	var index *suffixarray.Index
	b.goPeerThen("index/suffixarray", func(int) { index = suffixarray.New(text) }, func() error {
		found := order[:0] // a look-up gives a stretch of the array
		for letter := range 256 {
			for _, at := range index.Lookup([]byte{byte(letter)}, -1) {
				found = append(found, int32(at))
			}
		}
		return nil
	})
	b.Reset = func() { spoil(order) }
	b.Check = func() error { return suffix.CommonPrefixes(policy.Par, lengths, text, order) }
}
