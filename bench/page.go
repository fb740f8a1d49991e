package bench

import (
	"bytes"
	"cmp"
	_ "embed" // for the page
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"

	"mrfopt/internal/engine/memory"
	"mrfopt/mrf"
)

//go:embed page.html
var pageText string

// WriteHTML writes a page that needs no other file. Facts are names and values, such as versions and settings, to which
// it adds the date and the machine.
func (s *Study) WriteHTML(w io.Writer, facts ...[2]string) error {
	machine := fmt.Sprintf("%s, %d cores, %s of memory, %s on %s",
		cmp.Or(cpuid.CPU.BrandName, "unknown processor"), runtime.NumCPU(), humanize.IBytes(uint64(memory.Available)), runtime.GOOS, runtime.GOARCH)
	facts = append(slices.Clip(facts), [2]string{"machine", machine}, [2]string{"date", time.Now().Format("2006-01-02 15:04 MST")})
	page := template.Must(template.New("page").Funcs(template.FuncMap{"image": image}).Parse(pageText))
	return page.Execute(w, struct {
		*Study
		Facts  [][2]string
		Scales bool
	}{s, facts, len(s.sizes()) > 1})
}

func image(figure Figure) (template.URL, error) {
	var svg bytes.Buffer
	err := figure.Write(&svg, "svg")
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}

// Grid returns a row for each problem, with the seconds of each solver and a remark on any run that is no proof.
func (s *Study) Grid() *Table {
	table := &Table{Header: []string{"problem", "nodes", "best energy"}}
	for _, solver := range s.Solvers {
		table.Header = append(table.Header, solver.String())
	}
	for _, trial := range s.Trials {
		row, fastest := []Cell{text(trial.Problem), whole(trial.Nodes), number(trial.Optimum, 8)}, math.Inf(1)
		for _, run := range trial.Runs {
			if run.proved() {
				fastest = min(fastest, s.seconds(run))
			}
		}
		for _, run := range trial.Runs {
			cell, excess := number(s.seconds(run), 3), "+"+percent(excessPercent(run)).Short+"%"
			if run.unanswered() {
				excess = "no answer"
			}
			switch {
			case run.Status == mrf.Failed:
				cell.Class, cell.Note = "failed", "failed"
			case run.Refuted:
				cell.Class, cell.Note = "failed", "refuted"
			case run.Idle:
				cell.Class, cell.Note = "idle", "idle"
			case run.Stop == mrf.TimeLimit || run.Stop == mrf.MemoryLimit:
				cell.Class, cell.Note = "limited", strings.ReplaceAll(string(run.Stop), "_", " ")+", "+excess
			case !run.proved():
				cell.Note = "unproved, " + excess
			case s.seconds(run) == fastest:
				cell.Class = "fastest"
			}
			row = append(row, cell)
		}
		table.add(row...)
	}
	return table
}
