// Command loops writes the portable loops of package kernel, once for each
// operator, because Go inlines neither a callback nor a generic method.
package main

import (
	"bytes"
	_ "embed"
	"flag"
	"fmt"
	"go/format"
	"log"
	"os"
	"text/template"
)

//go:embed loops.tmpl
var source string

type operator struct {
	Name, Constraint, Identity string
	expression                 string
}

// Apply returns the expression for a op b.
func (o operator) Apply(a, b string) string { return fmt.Sprintf(o.expression, a, b) }

var operators = []operator{
	{"sum", "Number", "0", "%s + %s"},
	{"prod", "Number", "1", "%s * %s"},
	{"min", "Real", "highest[T]()", "min(%s, %s)"},
	{"max", "Real", "lowest[T]()", "max(%s, %s)"},
	{"and", "Integer", "^T(0)", "%s & %s"},
	{"or", "Integer", "0", "%s | %s"},
	{"xor", "Integer", "0", "%s ^ %s"},
	{"func", "any", "o.identity", "o.f(%s, %s)"},
}

func main() {
	out := flag.String("out", "", "the file to write")
	flag.Parse()
	var text bytes.Buffer
	if err := template.Must(template.New("loops").Parse(source)).Execute(&text, operators); err != nil {
		log.Fatal(err)
	}
	formatted, err := format.Source(text.Bytes())
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(*out, formatted, 0o644); err != nil {
		log.Fatal(err)
	}
}
