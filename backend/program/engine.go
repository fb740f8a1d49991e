package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/export"
	"mrfopt/formulation"
)

const (
	// A solver is told to stop ahead of the deadline, to write its solution: by this share of the time, but by leastLead
	// seconds if that is under half of it.
	leadShare, leastLead = 0.1, 0.4
	// longest is the time limit, in seconds, that stands for none.
	longest = 1e7
	// patience is the least time in which a solver that writes nothing counts as hung.
	patience = 0.8
)

// engine is a driver.Engine. It needs no copy of its program, since a MIP is solved once and never changed.
type engine struct {
	driver.Cold
	backend Backend
	program *backend.Program
	careful bool
}

func (e *engine) Solve(ctx context.Context, limits backend.Limits) (solution backend.Solution, err error) {
	info, _ := e.backend.Load() // The driver has checked it.
	folder, err := newScratch()
	if err != nil {
		return solution, err
	}
	defer folder.remove()
	model, answer := filepath.Join(folder.path, "model.mps"), filepath.Join(folder.path, "solution.sol")
	if err := e.write(model); err != nil {
		return solution, err
	}
	left, began := min(driver.Seconds(ctx), longest), time.Now()
	lead := max(leadShare*left, min(leastLead, left/2))
	// Solvers differ on whether a gap is relative to the objective or to the bound. This one suits both.
	gap := limits.Gap / (1 + limits.Gap)
	fill := strings.NewReplacer("{model}", model, "{solution}", answer, "{seconds}", fmt.Sprintf("%.3f", left-lead),
		"{gap}", fmt.Sprint(gap), "{careful}", map[bool]string{true: "on", false: "off"}[e.careful])
	var arguments []string
	for _, word := range e.backend.words[1:] {
		arguments = append(arguments, fill.Replace(word))
	}
	// One that lets its time pass is interrupted, and then killed while there is still time to say so.
	killing, cancel := context.WithTimeout(ctx, seconds(left-lead/4))
	defer cancel()
	output, failure := folder.run(killing, info.Path, arguments, seconds(left-0.75*lead), e.backend.log)
	late := time.Since(began) >= seconds(left-lead)
	solution, err = e.read(answer, strings.ToLower(output), limits.Gap)
	err = cmp.Or(failure, err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
	case late && err != nil && left >= patience:
		return solution, fmt.Errorf("%w: %s had to be stopped (%w)", backend.ErrOverrun, info.Path, err)
	case late && (err != nil || solution.Stop != backend.Optimal):
		<-ctx.Done()
	case err != nil:
		return solution, fmt.Errorf("%s: %w; its output ends with %q", info.Path, err, strings.TrimSpace(output[max(0, len(output)-200):]))
	default:
		return solution, nil
	}
	if err != nil || solution.Stop != backend.Unproved { // Cbc calls a program infeasible if its presolve is cut short.
		solution = backend.Solution{Bound: math.Inf(-1)}
	}
	solution.Stop = backend.Cancelled
	return solution, nil
}

func seconds(x float64) time.Duration { return time.Duration(x * float64(time.Second)) }

func (e *engine) write(path string) error {
	names := formulation.Names{Columns: make([]string, len(e.program.Cost)), Rows: make([]string, e.program.Rows.Len())}
	for j := range names.Columns {
		names.Columns[j] = "x" + strconv.Itoa(j)
	}
	for i := range names.Rows {
		names.Rows[i] = "r" + strconv.Itoa(i)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(export.Write(file, e.program, names, export.MPS), file.Close())
}
