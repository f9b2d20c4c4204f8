package registry

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Layout describes what a type is made of, in the same words on every platform. The
// generator writes the same from the type's declaration.
func Layout(t reflect.Type) string { return layout(t, nil) }

// IsOpaque reports whether the insides of a package's types are left out of a layout.
// Those of the virtual device's may change from release to release.
func IsOpaque(importPath string) bool {
	return strings.HasPrefix(importPath+"/", "github.com/godpp/godpp/device/")
}

// layout describes t inside the given named types, which it does not describe again.
func layout(t reflect.Type, inside []reflect.Type) string {
	name := ""
	if t.PkgPath() != "" {
		name, _, _ = strings.Cut(t.Name(), "[")
		if IsOpaque(t.PkgPath()) {
			return "device"
		}
		if slices.Contains(inside, t) {
			return name
		}
		name, inside = name+" ", append(inside, t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return name + "*" + layout(t.Elem(), inside)
	case reflect.Slice:
		return name + "[]" + layout(t.Elem(), inside)
	case reflect.Array:
		return fmt.Sprintf("%s[%d]%s", name, t.Len(), layout(t.Elem(), inside))
	case reflect.Struct:
		fields := make([]string, t.NumField())
		for i := range fields {
			fields[i] = t.Field(i).Name + " " + layout(t.Field(i).Type, inside)
		}
		return name + "{" + strings.Join(fields, "; ") + "}"
	default:
		return name + t.Kind().String()
	}
}
