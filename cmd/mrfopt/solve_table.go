package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"mrfopt/batch"
	"mrfopt/mrf"
)

// The summary for people shows this many results, and this many labels and edges of each.
const (
	shownResults = 20
	shownEntries = 12
)

// resultTable is a batch.Sink that describes the first results for people.
type resultTable struct {
	out   io.Writer
	count int
}

func (t *resultTable) Add(o *batch.Outcome) error {
	if t.count++; t.count > shownResults {
		return nil
	}
	r := &o.Result
	text := fmt.Sprintf("%s: %s", printable(cmp.Or(r.ID, "problem "+strconv.Itoa(t.count))), r.Status)
	if r.Status == mrf.Failed {
		_, err := fmt.Fprintln(t.out, text)
		return err
	}
	if r.Status != mrf.Infeasible {
		text += fmt.Sprintf(", energy %s, bound %s, gap %s", costText(r.Energy), costText(r.LowerBound), gapText(r.Gap))
	}
	how := r.Method
	if r.Backend != "none" {
		how += " on " + r.Backend
	}
	if how += ", " + timeText(r.Elapsed); r.Stop != mrf.Converged {
		how += ", " + strings.ReplaceAll(string(r.Stop), "_", " ")
	}
	if text += " (" + how + ")\n"; r.Status == mrf.Optimal || r.Status == mrf.Feasible {
		text += "  labels " + abridged(r.Labels, func(a int) string {
			if a < len(o.Labels) {
				return printable(o.Labels[a])
			}
			return strconv.Itoa(a)
		})
		text += "\n  edges  " + abridged(r.Edges, func(e [2]int) string { return fmt.Sprintf("%d-%d", e[0], e[1]) }) + "\n"
	}
	_, err := io.WriteString(t.out, text)
	return err
}

func (*resultTable) Flush() error { return nil }

// close ends a table of several results with their totals.
func (t *resultTable) close(totals string) (err error) {
	if t.count > shownResults {
		totals = fmt.Sprintf("... and %d more; --json or -o gives every result in full\n%s", t.count-shownResults, totals)
	}
	if t.count > 1 {
		_, err = fmt.Fprintln(t.out, totals)
	}
	return err
}

func abridged[Entry any](entries []Entry, text func(Entry) string) string {
	var words []string
	for _, entry := range entries[:min(len(entries), shownEntries)] {
		words = append(words, text(entry))
	}
	if len(entries) > shownEntries {
		words = append(words, fmt.Sprintf("... (%d in all)", len(entries)))
	}
	return cmp.Or(strings.Join(words, " "), "none")
}
