//go:build !unix

package program

import "syscall"

// With no /bin/sh, no solver is ever started.
func ownGroup() *syscall.SysProcAttr { return nil }

func signalGroup(int, syscall.Signal) error { return nil }
