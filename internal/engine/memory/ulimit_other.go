//go:build !linux

package memory

import "github.com/KimMachineGun/automemlimit/memlimit"

// FromUlimit returns memlimit.ErrNoLimit.
func FromUlimit() (uint64, error) { return 0, memlimit.ErrNoLimit }
