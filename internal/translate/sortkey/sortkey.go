// Package sortkey recognises a comparator that only compares fields, so that a radix
// sort can stand in for it.
//
// It matches no patterns. It runs the comparator on every way in which the fields of two
// elements can compare, and then looks for an order of the fields that explains all the answers.
package sortkey

import (
	"errors"
	"go/constant"
	"maps"
	"slices"

	"github.com/godpp/godpp/internal/base/registry"
	"github.com/godpp/godpp/internal/translate/source"
)

// maxFields bounds the runs, of which there are up to three to this power.
const maxFields = 8

// An outcome is the comparator's answer when each of some fields of the first element
// is less than (-1), equal to (0) or greater than (1) that of the second.
type outcome struct {
	relations map[string]int
	before    bool // the result is negative, which is all that a sort asks
}

// Find returns the keys that a func(a, b T) int orders by, the leading one first.
func Find(f *source.Func) ([]registry.Key, error) {
	e := &explorer{f: f, byOperator: map[string]bool{}}
	if err := e.explore(map[string]int{}); err != nil {
		return nil, err
	}
	var keys []registry.Key
	for outcomes := e.outcomes; len(keys) == 0 || slices.ContainsFunc(outcomes, func(o outcome) bool { return o.before }); {
		key, found := leadingKey(outcomes, e.fields)
		if !found {
			return nil, f.Refuse(f.Decl, "an order that is not field by field")
		}
		key.NoNaN = e.byOperator[key.Field]
		keys = append(keys, key)
		outcomes = slices.DeleteFunc(outcomes, func(o outcome) bool { return o.relations[key.Field] != 0 })
		e.fields = slices.DeleteFunc(e.fields, func(field string) bool { return field == key.Field })
	}
	for _, field := range e.fields {
		if e.byOperator[field] {
			return nil, f.Refuse(f.Decl, "a test of the float %s that matters only for a NaN", field)
		}
	}
	return keys, nil
}

// leadingKey finds the field that alone decides every outcome in which it differs.
func leadingKey(outcomes []outcome, fields []string) (registry.Key, bool) {
	for _, field := range fields {
		for _, first := range []int{-1, 1} {
			if !slices.ContainsFunc(outcomes, func(o outcome) bool {
				relation, asked := o.relations[field]
				return !asked || relation != 0 && o.before != (relation == first)
			}) {
				return registry.Key{Field: field, Descending: first > 0}, true
			}
		}
	}
	return registry.Key{}, false
}

type explorer struct {
	f          *source.Func
	fields     []string
	byOperator map[string]bool // floats that were compared by an operator, to which a NaN is in no order
	outcomes   []outcome
}

// An undecided stops a run that compares a field whose relation has not been chosen.
type undecided struct{ field string }

func (undecided) Error() string { return "undecided" }

func (e *explorer) explore(relations map[string]int) error {
	r := run{relations: relations, byOperator: e.byOperator}
	result, err := r.call(e.f, value{}, []value{{element: first}, {element: second}})
	open, isOpen := errors.AsType[undecided](err)
	switch {
	case err == nil && result.known == nil:
		return e.f.Refuse(e.f.Decl, "a result that is not a comparison")
	case err == nil:
		e.outcomes = append(e.outcomes, outcome{relations, constant.Sign(result.known) < 0})
		return nil
	case !isOpen:
		return err
	case !slices.Contains(e.fields, open.field):
		if e.fields = append(e.fields, open.field); len(e.fields) > maxFields {
			return e.f.Refuse(e.f.Decl, "more than %d fields", maxFields)
		}
	}
	for _, relation := range []int{-1, 0, 1} {
		more := maps.Clone(relations)
		more[open.field] = relation
		if err := e.explore(more); err != nil {
			return err
		}
	}
	return nil
}
