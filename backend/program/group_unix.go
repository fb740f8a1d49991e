//go:build unix

package program

import "syscall"

// ownGroup makes a process the leader of a new group, which signals to this one's pass by.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(leader int, signal syscall.Signal) error { return syscall.Kill(-leader, signal) }
