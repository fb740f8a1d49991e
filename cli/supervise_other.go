//go:build !linux

package cli

func supervise() {}
