package raw

import "unsafe"

// Records is a slice whose element type has been erased.
type Records struct {
	first   unsafe.Pointer
	size, n int
}

// RecordsOf returns s as Records.
func RecordsOf[T any](s []T) Records {
	return Records{unsafe.Pointer(unsafe.SliceData(s)), SizeOf[T](), len(s)}
}

// Len returns the number of records.
func (r Records) Len() int { return r.n }

// Fields sets dst[i] to a field of record lo+i, or if rows is not nil, of record rows[lo+i]. The
// field is a K, at the last offset of path. At each earlier offset is a pointer to follow. It
// reports false if one of those is nil.
func Fields[K any](dst []K, r Records, path []uintptr, rows []uint32, lo int) bool {
	for i := range dst {
		row := lo + i
		if rows != nil {
			row = int(rows[row])
		}
		at := unsafe.Add(r.first, uintptr(row*r.size)+path[0])
		for _, offset := range path[1:] {
			if at = *(*unsafe.Pointer)(at); at == nil {
				return false
			}
			at = unsafe.Add(at, offset)
		}
		dst[i] = *(*K)(at)
	}
	return true
}
