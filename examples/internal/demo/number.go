package demo

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A notation is a way to write numbers.
type notation struct {
	decimal string
	groups  string         // the marks that may separate thousands
	grouped *regexp.Regexp // the part before the decimal mark, if it has those
}

func newNotation(decimal, group string) notation {
	groups := group + " '’\u00a0\u202f"
	return notation{decimal, groups, regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([` + groups + `]\d{3})+$`)}
}

var notations = map[string]notation{"point": newNotation(".", ","), "comma": newNotation(",", ".")}

// parse returns the value of a field, if that is a finite number in this notation.
func (n notation) parse(field string) (float64, bool) {
	whole, fraction, hasFraction := strings.Cut(strings.ReplaceAll(field, "−", "-"), n.decimal)
	if strings.ContainsAny(whole, n.groups) {
		if !n.grouped.MatchString(whole) {
			return 0, false
		}
		whole = strings.Join(strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(n.groups, r) }), "")
	}
	if whole == "" && n.decimal == "," { // ",50" is a separator and 50
		return 0, false
	}
	if hasFraction {
		whole += "." + fraction
	}
	x, err := strconv.ParseFloat(whole, 64)
	return x, err == nil && strings.Trim(whole, "0123456789+-.eE") == "" // ParseFloat also takes NaN, 0x1p2 and 1_0
}

func isNumber(field string) bool {
	_, ok := notations["point"].parse(field)
	if !ok {
		_, ok = notations["comma"].parse(field)
	}
	return ok
}

// parseNumbers returns the columns of numbers, all read with one decimal mark.
func parseNumbers(rows []record, layout Layout, separator rune, decimal string) (columns [][]float64, err error) {
	reason := "-decimal says so"
	if decimal == "" {
		if i := slices.IndexFunc(rows, func(r record) bool { return strings.Contains(r.fields[0], " ") }); i >= 0 && layout.width() == 1 {
			return nil, fmt.Errorf("line %d: %q may be several numbers, but a row has one; if the spaces mark thousands, give -decimal", rows[i].line, rows[i].fields[0])
		}
		if decimal, reason, err = findDecimal(rows, layout, separator); err != nil {
			return nil, err
		}
	}
	columns = make([][]float64, layout.Numbers)
	for _, r := range rows {
		for j, field := range r.fields[layout.firstNumber():] {
			x, ok := notations[decimal].parse(field)
			if !ok {
				return nil, fmt.Errorf("line %d: %q is not a number with a decimal %s, which is the file's mark because %s", r.line, field, decimal, reason)
			}
			columns[j] = append(columns[j], x)
		}
	}
	return columns, nil
}

// findDecimal returns the decimal mark of the first number that can be read in only one way.
// Failing that, 1,200 is ambiguous, and so is 1.200 beside semicolons, which go with decimal commas.
func findDecimal(rows []record, layout Layout, separator rune) (decimal, reason string, ambiguity error) {
	for _, r := range rows {
		for _, field := range r.fields[layout.firstNumber():] {
			if !strings.ContainsAny(field, ".,") {
				continue
			}
			x, withPoint := notations["point"].parse(field)
			y, withComma := notations["comma"].parse(field)
			if withPoint != withComma {
				if decimal = "point"; withComma {
					decimal = "comma"
				}
				return decimal, fmt.Sprintf("line %d has %q", r.line, field), nil
			}
			if ambiguity == nil && (separator == ';' || strings.Contains(field, ",")) {
				ambiguity = fmt.Errorf("line %d: %q is ambiguous: it is %v with -decimal point, and %v with -decimal comma", r.line, field, x, y)
			}
		}
	}
	return "point", "", ambiguity
}
