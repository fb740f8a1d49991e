package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"mrfopt/batch"
	"mrfopt/mrf"
)

// shownErrors is the number of failed problems that are named on standard error.
const shownErrors = 20

// report tells standard error about a running batch.
type report struct {
	cmd          *cobra.Command
	in           *inputs
	line         *progressLine
	sharesScreen bool // the results go to the terminal too
	start        time.Time
	errors       int
}

func newReport(cmd *cobra.Command, in *inputs, line *progressLine) *report {
	return &report{cmd: cmd, in: in, line: line, start: time.Now(), sharesScreen: terminalWidth(cmd.OutOrStdout()) > 0}
}

func (r *report) observe(o *batch.Outcome) {
	if r.sharesScreen {
		r.line.clear()
	}
	if o.Err == nil {
		return
	}
	r.errors++
	switch {
	case r.errors == shownErrors+1:
		r.cmd.PrintErrln("mrfopt: more problems failed; each has its error in the results of --json or -o")
	case r.errors > shownErrors:
	case !o.Read || o.Result.ID == "":
		r.cmd.PrintErrln("mrfopt:", printable(o.Result.Error))
	default:
		r.cmd.PrintErrf("mrfopt: %s: %s\n", printable(o.Result.ID), printable(o.Result.Error))
	}
}

func (r *report) progress(p batch.Progress) {
	elapsed := time.Since(r.start).Seconds()
	read, done, rate := float64(p.Resumed+p.Read), float64(p.Resumed+p.Done), float64(p.Done)/elapsed
	text := fmt.Sprintf("%.1fs", elapsed)
	if read > 1 {
		text = fmt.Sprintf("%s done  %.2f/s", humanize.Comma(int64(done)), rate)
	}
	if read > 1 && p.Ended {
		text = progressBar(done, read, rate) + "  " + text
	} else if read > 1 && r.in.size() > 0 { // The total is estimated from the share of the bytes that are read.
		text = progressBar(done, read*float64(r.in.size())/float64(r.in.read.Load()), rate) + "  " + text
	}
	if p.Current != nil {
		text += fmt.Sprintf("  energy %s  bound %s  gap %s", costText(p.Current.Energy), costText(p.Current.LowerBound), gapText(p.Current.Gap))
	} else if p.Read == 0 {
		text += "  reading"
	}
	r.line.show(text)
}

// totals returns a line such as "3 problems in 2ms: 2 optimal, 1 error".
func (r *report) totals(summary batch.Summary) string {
	var counts []string
	for _, status := range []mrf.Status{mrf.Optimal, mrf.Feasible, mrf.Infeasible, mrf.Unknown, mrf.Failed} {
		if summary.Tally[status] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", summary.Tally[status], status))
		}
	}
	text := fmt.Sprint(summary.Tally.Total(), " ", english.PluralWord(summary.Tally.Total(), "problem", ""))
	if summary.Resumed > 0 {
		text += fmt.Sprintf(" (%d from an earlier run)", summary.Resumed)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s in %s: %s", text, timeText(time.Since(r.start)), strings.Join(counts, ", ")), ": ")
}
