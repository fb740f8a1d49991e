// Package buffer reuses the memory of slices.
package buffer

import "slices"

// Resized returns n values with arbitrary contents, in the memory of s if they fit.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
