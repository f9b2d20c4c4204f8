package driver

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/godpp/godpp/internal/base/raw"
)

// bind sets the functions of an L from the first of files that loads and has them all.
// It looks on the system's library path, and then in toolkitFolders.
//
// Its error gives the cause for each file that exists but is unusable. The L is then
// the first that loaded, with the functions that it has, or else an empty one.
func bind[L any](files ...string) (*L, error) {
	if errNoLoader != nil {
		return new(L), errNoLoader
	}
	var incomplete *L
	var failures []error
	folders := toolkitFolders()
	for _, folder := range append([]string{""}, folders...) {
		for _, file := range files {
			path := filepath.Join(folder, file)
			handle, err := open(path)
			if err == nil {
				lib := new(L)
				if err = resolveAll(handle, reflect.ValueOf(lib).Elem()); err == nil {
					return lib, nil
				}
				incomplete = cmp.Or(incomplete, lib)
			}
			if !isAbsent(path, err) {
				failures = append(failures, fmt.Errorf("%s is there, but unusable: %w", path, err))
			}
		}
	}
	if failures == nil {
		return new(L), fmt.Errorf("there is no %s on the library path, or in %s", strings.Join(files, " or "), strings.Join(folders, ", "))
	}
	return cmp.Or(incomplete, new(L)), errors.Join(failures...)
}

// toolkitFolders returns where CUDA's libraries may be. NVIDIA's installer uses lib64, and conda uses lib.
func toolkitFolders() (folders []string) {
	for _, root := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CONDA_PREFIX"), "/usr/local/cuda"} {
		if lib64 := filepath.Join(root, "lib64"); root != "" && !slices.Contains(folders, lib64) {
			folders = append(folders, lib64, filepath.Join(root, "lib"))
		}
	}
	return folders
}

// isAbsent reports whether the loader's error says that path itself does not exist.
// When a dependency is what is missing, the error starts with that one's name instead.
func isAbsent(path string, err error) bool {
	return strings.HasPrefix(err.Error(), path+": cannot open shared object file: No such file")
}

// resolveAll sets every function of lib that the library has, and returns the error for the first that it needs and lacks.
func resolveAll(library uintptr, lib reflect.Value) (err error) {
	eachFunction(lib, "", func(symbol string, f reflect.Value, optional bool) {
		if missing := resolve(library, symbol, f.Addr().Interface()); !optional {
			err = cmp.Or(err, missing)
		}
	})
	return err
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
