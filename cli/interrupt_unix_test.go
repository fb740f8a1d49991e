//go:build unix

package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestOneInterruptEndsEveryWait(t *testing.T) {
	problem := writeFile(t, filepath.Join(t.TempDir(), "p.json"), `{"unary":[[3,2]]}`)
	var commands sync.WaitGroup
	for _, line := range []string{
		"solve", "solve FIFO", "solve -o OUT", "convert", "convert FIFO", "export", "draw", "bench", "train - -o OUT", "train FIFO -o OUT",
		"predict FIFO -", "evaluate - FIFO", "draw PROBLEM --result FIFO", "convert ../examples/weather.uai --evidence FIFO",
		"solve PROBLEM -o FIFO", "generate -o FIFO", "generate", "solve PROBLEM", "solve PROBLEM --json",
	} {
		folder := t.TempDir()
		fifo := filepath.Join(folder, "fifo")
		if err := syscall.Mkfifo(fifo, 0o600); err != nil {
			t.Fatal(err)
		}
		args := strings.Fields(strings.NewReplacer("FIFO", fifo, "OUT", filepath.Join(folder, "out"), "PROBLEM", problem).Replace(line))
		silent, _ := io.Pipe()
		_, unread := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		var stderr strings.Builder
		code := make(chan int, 1)
		go func() { code <- run(ctx, args, silent, unread, &stderr) }()
		commands.Go(func() {
			time.Sleep(200 * time.Millisecond)
			cancel()
			select {
			case got := <-code:
				if got != exitInterrupted || !strings.HasPrefix(stderr.String(), "mrfopt: interrupted") && !strings.Contains(stderr.String(), "\nmrfopt: interrupted") {
					t.Errorf("%s exited with %d: %s", line, got, &stderr)
				}
			case <-time.After(30 * time.Second):
				t.Errorf("%s still waits", line)
			}
		})
	}
	commands.Wait()
}
