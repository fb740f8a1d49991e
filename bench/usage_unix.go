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

func ownUsage() (usage syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return usage
}

func cpuTime() time.Duration {
	usage := ownUsage()
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func peakBytes() (peak int64) {
	switch runtime.GOOS {
	case "linux": // There, getrusage counts the parent's memory from before exec.
		status, _ := os.ReadFile("/proc/self/status")
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(line, &peak) // 0 means unknown.
		return peak << 10
	case "darwin":
		return int64(ownUsage().Maxrss) //nolint:unconvert // It is narrower on 32-bit systems.
	}
	return 0
}
