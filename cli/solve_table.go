package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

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

func (t *resultTable) Add(o *batch.Outcome) (err error) {
	t.count++
	if t.count <= shownResults {
		_, err = fmt.Fprintf(t.out, "%s: %s\n", printable(cmp.Or(o.Result.ID, "problem "+strconv.Itoa(t.count))), describe(&o.Result, o.Labels))
	}
	return err
}

// describe returns the status of a result, how it was reached, and its answer with the names of the labels.
func describe(r *mrf.Result, labelNames []string) string {
	text := string(r.Status)
	if r.Status == mrf.Failed {
		return text
	}
	if r.Status != mrf.Infeasible {
		text += fmt.Sprintf(", energy %s, bound %s, gap %s", costText(r.Energy), costText(r.LowerBound), gapText(r.Gap))
	}
	how := strings.TrimSuffix(r.Method+" on "+r.Backend, " on none") + ", " + timeText(r.Elapsed)
	if r.Stop != mrf.Converged {
		how += ", " + strings.ReplaceAll(string(r.Stop), "_", " ")
	}
	text += " (" + how + ")"
	if r.Conflict != nil {
		text += "\n  " + printable(r.Conflict.Reason)
	}
	if r.Status != mrf.Optimal && r.Status != mrf.Feasible {
		return text
	}
	name := strconv.Itoa
	if len(labelNames) > 0 {
		name = func(a int) string { return oneWord(labelNames[a]) }
	}
	text += "\n  labels " + abridged(r.Labels, name) + "\n  edges  " + abridged(r.Edges, edgeText) + describeMargins(r)
	for k, a := range r.Alternatives[:min(len(r.Alternatives), shownEntries)] {
		text += fmt.Sprintf("\n  %-6s energy %s, with %s", humanize.Ordinal(k+2), costText(a.Energy), describeChanges(r.Labels, a.Labels, name))
	}
	if len(r.Alternatives) > shownEntries {
		text += fmt.Sprintf("\n  ... (%d labellings in all)", len(r.Alternatives)+1)
	}
	if r.Alternatives != nil && !r.AlternativesExact {
		text += "\n  These are not proved to be the best labellings."
	}
	return text
}

// oneWord quotes a name that would pass for several, or for none.
func oneWord(name string) string {
	if len(strings.Fields(name)) != 1 {
		return strconv.Quote(name)
	}
	return printable(name)
}

// describeChanges lists, as NODE=LABEL, where labels differs from best.
func describeChanges(best, labels []int, name func(int) string) string {
	var changed []int
	for i, a := range labels {
		if a != best[i] {
			changed = append(changed, i)
		}
	}
	return abridged(changed, func(i int) string { return fmt.Sprintf("%d=%s", i, name(labels[i])) })
}

func edgeText(e [2]int) string { return fmt.Sprintf("%d-%d", e[0], e[1]) }

// describeMargins gives what it costs to change each label, and to drop each edge.
func describeMargins(r *mrf.Result) (text string) {
	margin := func(v mrf.Interval) string {
		text := strconv.FormatFloat(max(v.Lower-r.Energy, 0), 'g', 4, 64)
		if !v.Exact() {
			return "≥" + text
		}
		return strings.Replace(text, "+Inf", "inf", 1)
	}
	var others []mrf.Interval
	for i, row := range r.MinMarginals {
		other := mrf.Interval{Lower: math.Inf(1), Upper: math.Inf(1)}
		for a, v := range row {
			if a != r.Labels[i] {
				other = mrf.Interval{Lower: min(other.Lower, v.Lower), Upper: min(other.Upper, v.Upper)}
			}
		}
		others = append(others, other)
	}
	if r.MinMarginals != nil {
		text += "\n  margins of the labels " + abridged(others, margin)
	}
	var dropped []mrf.Interval
	for _, edge := range r.EdgeMarginals { // They stand in the order of the edges.
		if len(dropped) < len(r.Edges) && edge.Edge == r.Edges[len(dropped)] {
			dropped = append(dropped, edge.Without)
		}
	}
	if r.EdgeMarginals != nil {
		text += "\n  margins of the edges  " + abridged(dropped, margin)
	}
	return text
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
