//go:build !linux

package pages

func adviseHugePages[T any]([]T) {}
