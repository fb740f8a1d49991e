package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// janitorScript reads the number of a process group, waits for its input to end, and then kills the group and removes
// the folder $1. Its input ends with this process, so it cleans up even after SIGKILL, which no code in here could.
const janitorScript = `read -r group; read -r _; kill -s KILL -- "-$group"; command -p rm -rf -- "$1"`

// scratch is a temporary folder for one run of a solver.
type scratch struct {
	path    string
	janitor *exec.Cmd
	orders  io.WriteCloser
}

func newScratch() (*scratch, error) {
	path, err := os.MkdirTemp("", "mrfopt-solver-")
	if err != nil {
		return nil, err
	}
	s := &scratch{path: path, janitor: exec.Command("/bin/sh", "-c", janitorScript, "mrfopt-janitor", path)}
	s.janitor.SysProcAttr = ownGroup()
	s.orders, err = s.janitor.StdinPipe()
	if err == nil {
		err = s.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return s, nil
}

// remove ends the solver and all that it has started, and removes the folder.
func (s *scratch) remove() {
	_ = s.orders.Close()
	_ = s.janitor.Wait() // There is nothing else to try.
}

// run runs a program in the folder, and returns the end of its output, all of which goes to log unless that is nil.
// It interrupts the program after the given time, and kills it when ctx ends.
func (s *scratch) run(ctx context.Context, path string, arguments []string, interruptAfter time.Duration, log io.Writer) (string, error) {
	output := &tail{log: cmp.Or(log, io.Discard)}
	cmd := exec.CommandContext(ctx, path, arguments...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.path, output, output, ownGroup()
	cmd.Cancel = func() error { return signalGroup(cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for the output of a process that it leaves behind
	if err := cmd.Start(); err != nil {
		return "", err
	}
	fmt.Fprintln(s.orders, cmd.Process.Pid)
	defer time.AfterFunc(interruptAfter, func() { _ = signalGroup(cmd.Process.Pid, syscall.SIGINT) }).Stop()
	err := cmd.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return string(output.text), err
}

// tail keeps the end of what is written to it.
type tail struct {
	text []byte
	log  io.Writer
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1 << 16
	t.text = append(t.text[max(0, len(t.text)-kept):], p...)
	_, _ = t.log.Write(p) // A solve does not fail for want of its log.
	return len(p), nil
}
