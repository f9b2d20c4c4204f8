package driver

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/godpp/godpp/internal/base/raw"
)

// bind sets the functions of an L from the first of files that loads. On an error it sets those that it can.
func bind[L any](files ...string) (*L, error) {
	lib := new(L)
	handle, err := openFirst(files)
	if err != nil {
		return lib, err
	}
	eachFunction(reflect.ValueOf(lib).Elem(), "", func(symbol string, f reflect.Value, optional bool) {
		if missing := resolve(handle, symbol, f.Addr().Interface()); !optional {
			err = cmp.Or(err, missing)
		}
	})
	return lib, err
}

// openFirst looks on the system's library path, and then in the toolkit's folder.
func openFirst(files []string) (uintptr, error) {
	var first error
	for _, dir := range []string{"", filepath.Join(cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda"), "lib64")} {
		for _, file := range files {
			handle, err := open(filepath.Join(dir, file))
			if err == nil {
				return handle, nil
			}
			first = cmp.Or(first, err)
		}
	}
	return 0, first
}

func eachFunction(lib reflect.Value, letter string, visit func(symbol string, f reflect.Value, optional bool)) {
	for field, value := range lib.Fields() {
		if value.Kind() == reflect.Struct {
			eachFunction(value, field.Tag.Get("letter"), visit)
		} else {
			visit(strings.Replace(field.Tag.Get("c"), "?", letter, 1), value, field.Tag.Get("optional") != "")
		}
	}
}

// CStrings returns texts as an array of C strings.
func CStrings(texts []string) []*byte {
	pointers := make([]*byte, len(texts))
	for i, text := range texts {
		pointers[i] = &append([]byte(text), 0)[0]
	}
	return pointers
}

func goString(c *byte) string {
	var text []byte
	for ; c != nil && *c != 0; c = raw.Next(c) {
		text = append(text, *c)
	}
	return string(text)
}
