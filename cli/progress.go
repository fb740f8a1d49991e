package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// terminalWidth returns the width of the terminal that a stream is, or 0 if it is none.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// progressLine is a line that is rewritten in place on a terminal. On any other stream it shows nothing.
// It is safe for concurrent use.
type progressLine struct {
	out   io.Writer
	width int
	mutex sync.Mutex
	shown bool
}

func newProgressLine(out io.Writer) *progressLine {
	line := &progressLine{out: out}
	if os.Getenv("TERM") != "dumb" {
		line.width = terminalWidth(out)
	}
	return line
}

func (l *progressLine) visible() bool { return l.width > 0 }

func (l *progressLine) show(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.visible() {
		fmt.Fprintf(l.out, "\r%.*s\x1b[K", l.width-1, text)
		l.shown = true
	}
}

// Write erases the line, and writes whole lines of text in its place.
func (l *progressLine) Write(text []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.shown {
		fmt.Fprint(l.out, "\r\x1b[K")
		l.shown = false
	}
	return l.out.Write(text)
}

// clear erases the line, and must come before other output to the terminal.
func (l *progressLine) clear() { _, _ = l.Write(nil) }

// progressBar draws done out of total, with the time left at the given rate a second.
func progressBar(done, total, rate float64) string {
	const cells = 20
	share := min(done/total, 1)
	text := fmt.Sprintf("[%-*s] %3.0f%%", cells, strings.Repeat("#", int(cells*share)), 100*share)
	if rate > 0 && total > done {
		text += fmt.Sprintf("  %v left", time.Duration((total-done)/rate+1)*time.Second)
	}
	return text
}
