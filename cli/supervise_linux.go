package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"mrfopt/internal/engine/memory"
)

// crashVariable gives a supervised process the descriptor of the file for its crash report.
const crashVariable = "MRFOPT_CRASH_FD"

// failedAllocation matches the crash reports of Go and C++. The garbage collector does not check its own allocations, and faults.
const failedAllocation = `out of memory|cannot allocate memory|bad_alloc|pthread_create failed|SIGSEGV(.*\n){3}goroutine 0 .*\nruntime\.`

// supervise runs the command in a child process and exits, if ulimit restricts the memory. An allocation can then fail,
// which no Go program survives: the runtime dumps its stacks and exits with 2, the code of a usage error.
// Python is the supervisor of its own workers.
func supervise() {
	if crashFile, err := strconv.Atoi(os.Getenv(crashVariable)); err == nil {
		if messages, err := unix.Dup(unix.Stderr); err == nil && unix.Dup2(crashFile, unix.Stderr) == nil {
			os.Stderr = os.NewFile(uintptr(messages), os.Stderr.Name())
		}
		_ = os.Unsetenv(crashVariable) // The workers of bench get supervisors of their own.
		return
	}
	limit, err := memory.FromUlimit()
	if err != nil || slices.Index(os.Args, "serve") == 1 {
		return
	}
	crashFile, err := unix.MemfdCreate("crash", 0)
	if err != nil {
		return
	}
	runtime.LockOSThread() // The child is killed when this thread ends.
	child := &exec.Cmd{
		Path: "/proc/self/exe", Args: os.Args, Env: append(os.Environ(), fmt.Sprint(crashVariable, "=", crashFile)),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	}
	if child.Start() != nil {
		return
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for received := range signals {
			_ = child.Process.Signal(received) // It may have ended.
		}
	}()
	_ = child.Wait() // The state says how it ended.
	report, _ := io.ReadAll(io.NewSectionReader(os.NewFile(uintptr(crashFile), ""), 0, 1<<20))
	if regexp.MustCompile(failedAllocation).Match(report) {
		fmt.Fprintf(os.Stderr, "mrfopt: out of memory: ulimit leaves about %s\n", humanize.Bytes(limit))
		os.Exit(exitFailed)
	}
	_, _ = os.Stderr.Write(report)
	if status := child.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		os.Exit(128 + int(status.Signal()))
	}
	os.Exit(child.ProcessState.ExitCode())
}
