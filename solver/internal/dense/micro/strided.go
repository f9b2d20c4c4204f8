package micro

// Gather fills dst with the elements of src that lie stride apart.
func Gather[T Number](dst, src []T, stride int) {
	for i := range dst {
		dst[i] = src[i*stride]
	}
}

// Scatter undoes [Gather].
func Scatter[T Number](dst []T, stride int, src []T) {
	for i, v := range src {
		dst[i*stride] = v
	}
}
