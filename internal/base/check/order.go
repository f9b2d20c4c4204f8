package check

// Unsorted says that element later of the named slice belongs before element earlier.
func Unsorted(fn, name string, earlier, later int) error {
	return Invalid(fn, "%[1]s is unsorted: %[1]s[%[3]d] belongs before %[1]s[%[2]d]", name, earlier, later)
}
