//go:build !linux

package fixedsolve

func adviseHugePages[T any]([]T) {}
