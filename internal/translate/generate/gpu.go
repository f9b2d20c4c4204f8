package generate

import (
	"fmt"
	"strings"

	"github.com/godpp/godpp/internal/translate/cudacpp"
)

// gpuForm returns the literal of f's form for a GPU, and the declaration of its C++.
func (g *goFile) gpuForm(f function) (literal, declaration string) {
	form, err := cudacpp.Translate(f.Func)
	if f.report.note("GPU", err); err != nil {
		return fmt.Sprintf("%s.GPU{Refusal: %q}", g.runtime(), err), ""
	}
	name := g.declare(f.Name() + " CUDA")
	fields := "Source: " + name + ",\n"
	if len(form.Sites) > 0 {
		fields += "Sites: []" + g.runtime() + ".Site{\n"
		for _, site := range form.Sites {
			fields += fmt.Sprintf("{Where: %q, Kind: %q%s%s},\n", site.Where, site.Kind,
				optional(site.Text != "", ", Text: %q", site.Text), optional(site.Unsigned, ", Unsigned: true"))
		}
		fields += "},\n"
	}
	fields += optional(len(form.Writes) > 0, "Writes: %#v,\n", form.Writes) +
		optional(form.WritesParam, "WritesParam: true,\n") +
		optional(form.SharedBytes > 0, "SharedBytes: %d,\n", form.SharedBytes)
	return g.runtime() + ".GPU{\n" + fields + "}", fmt.Sprintf("\nconst %s = `%s`\n", name, strings.ReplaceAll(form.Source, "`", "` + \"`\" + `"))
}

// optional formats a field of a literal, unless that would only say its zero value.
func optional(needed bool, format string, args ...any) string {
	if !needed {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
