// Package pages allocates large arrays on huge pages. Faulting in small pages takes longer than filling them.
package pages

// Make returns n zeros.
func Make[T any](n int) []T {
	values := make([]T, n)
	adviseHugePages(values)
	return values
}
