package memory

import (
	"fmt"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// FromUlimit returns what ulimit -v and -d leave, or memlimit.ErrNoLimit. The first also counts the addresses that the
// runtime has reserved and will never fill, which are over a gigabyte.
func FromUlimit() (uint64, error) {
	var addresses, data unix.Rlimit
	_, _ = unix.Getrlimit(unix.RLIMIT_AS, &addresses), unix.Getrlimit(unix.RLIMIT_DATA, &data) // They fail only on bad arguments.
	if min(addresses.Cur, data.Cur) == unix.RLIM_INFINITY {
		return 0, memlimit.ErrNoLimit
	}
	var pages uint64
	usage, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(usage), &pages) // Without /proc, nothing is taken off.
	return min(addresses.Cur-pages*uint64(os.Getpagesize()), data.Cur), nil
}
