package device

import (
	"fmt"
	"io"
	"strings"
)

// WriteDOT draws the graph in Graphviz's language, with each child graph as a
// cluster. It draws a graph that cannot be instantiated too.
func (g *Graph) WriteDOT(w io.Writer) error {
	var text strings.Builder
	text.WriteString("digraph {\n\tnode [shape=box];\n")
	g.plan().draw(&text, "n", "\t")
	text.WriteString("}\n")
	_, err := io.WriteString(w, text.String())
	return err
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (x *GraphExec) draw(text *strings.Builder, prefix, indent string) {
	for i, s := range x.steps {
		id := fmt.Sprint(prefix, i)
		node := fmt.Sprintf("%s [label=\"%s\"];\n", id, dotEscapes.Replace(s.task.label()))
		if child := s.task.child; child != nil {
			fmt.Fprintf(text, "%ssubgraph cluster_%s {\n%s\t%s", indent, id, indent, node)
			child.draw(text, id+"_", indent+"\t")
			for _, root := range child.roots {
				fmt.Fprintf(text, "%s\t%s -> %s_%d [style=dashed];\n", indent, id, id, root)
			}
			node = "}\n"
		}
		text.WriteString(indent + node)
	}
	for i, s := range x.steps {
		for _, next := range s.next {
			for _, last := range s.task.lastNodes(fmt.Sprint(prefix, i)) {
				fmt.Fprintf(text, "%s%s -> %s%d;\n", indent, last, prefix, next)
			}
		}
	}
}

// lastNodes returns the nodes with which the task drawn as id ends: itself, or those of its child graph.
func (t *task) lastNodes(id string) (ids []string) {
	if t.child == nil || len(t.child.steps) == 0 {
		return []string{id}
	}
	for i, s := range t.child.steps {
		if len(s.next) == 0 {
			ids = append(ids, s.task.lastNodes(fmt.Sprint(id, "_", i))...)
		}
	}
	return ids
}

func (t *task) label() string {
	switch {
	case t.grid != nil:
		return fmt.Sprintf("%s\ngrid %v, block %v", t.name, t.grid.shape.Grid, t.grid.shape.Block)
	case t.bytes > 0:
		return fmt.Sprintf("%s\n%d bytes", t.name, t.bytes)
	default:
		return t.name
	}
}
