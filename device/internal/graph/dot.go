package graph

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/godpp/godpp/device/internal/diag"
)

// DOT returns a drawing of the graph in Graphviz's language, even if it has a cycle or an error.
func (g *Graph) DOT() string {
	var text strings.Builder
	text.WriteString("digraph {\n\tnode [shape=box];\n")
	g.plan().draw(&text, "n", "\t")
	text.WriteString("}\n")
	return text.String()
}

// id returns the name in the drawing of step i.
func (x *Exec) id(prefix string, i int) string {
	if x.steps[i].isJoin {
		prefix += "j"
	}
	return prefix + strconv.Itoa(x.steps[i].number)
}

// draw writes the steps and edges, and returns the names of the nodes with which the graph ends.
func (x *Exec) draw(text *strings.Builder, prefix, indent string) (last []string) {
	ends := make([][]string, len(x.steps))
	for i := range x.steps {
		ends[i] = x.steps[i].draw(text, x.id(prefix, i), indent)
	}
	for i, s := range x.steps {
		if len(s.next) == 0 && !s.isJoin {
			last = append(last, ends[i]...)
		}
		for _, next := range s.next {
			for _, end := range ends[i] {
				fmt.Fprintf(text, "%s%s -> %s;\n", indent, end, x.id(prefix, next))
			}
		}
	}
	return last
}

// draw writes the step, and returns the names of the nodes from which its edges start.
func (s *step) draw(text *strings.Builder, id, indent string) (ends []string) {
	child := s.task.Graph
	switch {
	case s.isJoin:
		fmt.Fprintf(text, "%s%s [shape=point];\n", indent, id)
		return []string{id}
	case child == nil:
		fmt.Fprintf(text, "%s%s [label=%s];\n", indent, id, quote(s.task.label()))
		return []string{id}
	}
	fmt.Fprintf(text, "%ssubgraph cluster_%s {\n%s\t%s [label=%s];\n", indent, id, indent, id, quote(s.task.label()))
	ends = child.draw(text, id+"_", indent+"\t")
	for _, root := range child.roots {
		fmt.Fprintf(text, "%s\t%s -> %s [style=dashed];\n", indent, id, child.id(id+"_", root))
	}
	if len(ends) > 1 && len(s.next) > 1 { // a point spares an edge for each pair
		fmt.Fprintf(text, "%s\t%s_end [shape=point];\n", indent, id)
		for _, end := range ends {
			fmt.Fprintf(text, "%s\t%s -> %s_end;\n", indent, end, id)
		}
		ends = []string{id + "_end"}
	}
	text.WriteString(indent + "}\n")
	if len(ends) == 0 {
		return []string{id}
	}
	return ends
}

func (t *Task) label() string {
	switch {
	case t.Kernel != nil:
		return fmt.Sprintf("%s\ngrid %v, block %v", t.Name, t.Kernel.Grid, t.Kernel.Block)
	case t.Bytes > 0:
		return fmt.Sprintf("%s\n%d bytes", t.Name, t.Bytes)
	default:
		return t.Name
	}
}

// Graphviz reads escapes such as \N, and entities such as &lt;, in a quoted label.
var escapes = map[rune]string{'\\': `\\`, '"': `\"`, '\n': `\n`, '&': "&amp;"}

// maxQuoted is the length at which a quoted string is cut in two. Graphviz refuses one of 16 KiB.
const maxQuoted = 4096

// quote returns the DOT string that draws label as it reads, line breaks included.
func quote(label string) string {
	lines := strings.Split(label, "\n")
	for i, line := range lines {
		lines[i] = diag.Printable(line)
	}
	text, start := []byte{'"'}, 0
	for _, r := range strings.Join(lines, "\n") {
		if len(text)-start > maxQuoted {
			text, start = append(text, `" + "`...), len(text)
		}
		text = append(text, cmp.Or(escapes[r], string(r))...)
	}
	return string(text) + `"`
}
