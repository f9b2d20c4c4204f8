package demo

import (
	"fmt"
	"slices"
)

// arrange reads a table whose header has more columns than the layout, or has the names
// after the numbers. If just one choice of columns fits, it leaves each record with those.
func (t *Table) arrange(records []record, layout Layout) {
	top := slices.IndexFunc(records, func(r record) bool { return slices.ContainsFunc(r.fields, isValue) }) - 1
	if top < 0 || records[top].separator == ' ' { // between spaces, a heading may be several fields
		return
	}
	header := records[top].fields
	if slices.ContainsFunc(records[top:], func(r record) bool { return r.err != nil || len(r.fields) > len(header) }) {
		return
	}
	kept := chooseColumns(header, records[top+1:], layout)
	if len(kept) != layout.width() || len(kept) == len(header) && slices.IsSorted(kept) {
		return
	}
	for j, heading := range header {
		if !slices.Contains(kept, j) {
			t.notes = append(t.notes, fmt.Sprintf("Skipped column %d, which has no numbers: %.60q", j+1, heading))
		}
	}
	for i := top; i < len(records); i++ {
		fields := make([]string, len(kept))
		for k, j := range kept {
			fields[k] = records[i].field(j)
		}
		records[i].fields = fields
	}
}

// chooseColumns returns the column of names, if the layout has one, and then
// every column that has something other than words, such as 5, n/a or $10.
func chooseColumns(header []string, rows []record, layout Layout) []int {
	var words, numbers []int
	for j, heading := range header {
		switch {
		case slices.ContainsFunc(rows, func(r record) bool { return r.field(j) != "" && !isWords(r.field(j)) }):
			numbers = append(numbers, j)
		case heading != "":
			words = append(words, j)
		}
	}
	if !layout.Named {
		return numbers
	}
	if len(words) > 1 && words[0] != 0 {
		words = slices.DeleteFunc(words, func(j int) bool { return !nameHeading.MatchString(header[j]) })
	}
	if len(words) == 0 || len(words) > 1 && words[0] != 0 || len(numbers) != layout.Numbers {
		return nil
	}
	return append(words[:1], numbers...)
}

// field returns field j, which is empty if the record ends before it.
func (r record) field(j int) string {
	if j >= len(r.fields) {
		return ""
	}
	return r.fields[j]
}
