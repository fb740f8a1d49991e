// Package buffer reuses the memory of slices.
package buffer

// Resized returns n values with arbitrary contents, in the memory of s if they fit.
// Unlike slices.Grow, it leaves new pages untouched, so what is never used costs nothing.
func Resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]T, n, max(n, cap(s)+cap(s)/2))
}
