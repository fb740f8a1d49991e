//go:build unix

package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// usage returns the processor time of this process and the programs that it has run, and the most bytes that one of them
// has had resident.
func usage() (cpu time.Duration, peak int64) {
	var own, children syscall.Rusage
	_, _ = syscall.Getrusage(syscall.RUSAGE_SELF, &own), syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children) // They fail only on bad arguments.
	cpu = time.Duration(own.Utime.Nano() + own.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano())
	if runtime.GOOS == "darwin" {
		return cpu, int64(max(own.Maxrss, children.Maxrss)) //nolint:unconvert // It is narrower on 32-bit systems.
	}
	status, _ := os.ReadFile("/proc/self/status") // Linux's getrusage counts the parent's memory from before exec.
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &peak)                       // 0 means unknown.
	return cpu, max(peak, int64(children.Maxrss)) << 10 //nolint:unconvert // as above
}
