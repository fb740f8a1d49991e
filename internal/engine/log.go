package engine

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"text/tabwriter"
	"time"
)

// Name is an engine's name in the log, such as "ascent".
type Name string

// Log adds up the runs of the engines of one solve. It is safe for concurrent use.
// A nil Log records nothing, so solvers call it without a check.
type Log struct {
	out io.Writer
	// prefix tells the lines of concurrent solves apart.
	prefix string
	began  time.Time

	mutex   sync.Mutex
	tallies []*tally
	// lastWinner is the engine that last improved an incumbent or a lower bound.
	lastWinner Name
	// nextLine is the elapsed time before which Progress prints nothing.
	nextLine time.Duration
}

// tally is the account of one engine.
type tally struct {
	name               Name
	runs               int
	time               time.Duration
	work               int64
	incumbents, bounds int
}

// NewLog returns the log of a solve that starts now, or nil if out is nil. Each line starts with the problem's id.
func NewLog(out io.Writer, id string) *Log {
	if out == nil {
		return nil
	}
	log := &Log{out: out, began: time.Now()}
	if id != "" {
		log.prefix = fmt.Sprintf("%q ", id)
	}
	return log
}

// update changes the engine's tally under the lock.
func (l *Log) update(name Name, change func(*tally)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, t := range l.tallies {
		if t.name == name {
			change(t)
			return
		}
	}
	t := &tally{name: name}
	l.tallies = append(l.tallies, t)
	change(t)
}

// Run is one timed run of an engine.
type Run struct {
	log   *Log
	name  Name
	began time.Time
}

// Start begins a run of the engine.
func (l *Log) Start(name Name) Run {
	if l == nil {
		return Run{}
	}
	return Run{l, name, time.Now()}
}

// Stop ends the run, which did the given work in its solver's unit.
func (r Run) Stop(work int64) {
	if r.log == nil {
		return
	}
	r.log.update(r.name, func(t *tally) {
		t.runs++
		t.time += time.Since(r.began)
		t.work += work
	})
}

// Incumbent credits the engine with a better answer.
func (l *Log) Incumbent(name Name) {
	if l == nil {
		return
	}
	l.update(name, func(t *tally) {
		t.incumbents++
		l.lastWinner = name
	})
}

// Bound credits the engine with a higher lower bound.
func (l *Log) Bound(name Name) {
	if l == nil {
		return
	}
	l.update(name, func(t *tally) {
		t.bounds++
		l.lastWinner = name
	})
}

// Progress prints the state of the solve. The intervals between lines grow with the elapsed time, which keeps the log short.
func (l *Log) Progress(energy, bound, gap float64) {
	if l == nil {
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	elapsed := time.Since(l.began)
	if elapsed < l.nextLine {
		return
	}
	l.nextLine = elapsed + elapsed/2
	fmt.Fprintf(l.out, "%s%8.3f s  energy %-16.10g bound %-16.10g gap %-10.3g %s\n",
		l.prefix, elapsed.Seconds(), energy, bound, gap, l.lastWinner)
}

// Close prints the table of the engines that ran, in one write.
func (l *Log) Close() {
	if l == nil || len(l.tallies) == 0 {
		return
	}
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%sengine\truns\tseconds\twork\tincumbents\tbounds\n", l.prefix)
	for _, t := range l.tallies {
		fmt.Fprintf(table, "%s%s\t%d\t%.3f\t%d\t%d\t%d\n", l.prefix, t.name, t.runs, t.time.Seconds(), t.work, t.incumbents, t.bounds)
	}
	if table.Flush() == nil {
		fmt.Fprint(l.out, text.String())
	}
}
