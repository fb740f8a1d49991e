package program

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/export"
)

const number = `\s*([-+]?\d[\d.]*(?:e[-+]?\d+)?)`

// What solvers state, in lower case.
var (
	column    = regexp.MustCompile(`^x\d+$`)
	objective = regexp.MustCompile(`objective ?(?:value)?[ :="]+` + number)
	// bound is stated in a file, or in the output of HiGHS, SCIP, Gurobi or CPLEX. roundedBound is Cbc's, with three decimals.
	bound        = regexp.MustCompile(`(?m)(?:^\W*(?:dual bound\s*:?|bound\s*[:=])|best bound\s*=?)` + number)
	roundedBound = regexp.MustCompile(`(?m)^lower bound:` + number)
	// outputStatus is Gurobi's, whose file has none, or that of CPLEX when it writes no file.
	outputStatus = regexp.MustCompile(`(?m)^(?:model is |mip - integer )(infeasible[a-z ]*|unbounded)|^(optimal solution found \(tolerance|time limit reached)`)

	optimal    = regexp.MustCompile(`^(integer )?optimal( solution( found)?)?$`)
	withinGap  = regexp.MustCompile(`^(integer )?optimal.*tolerance|^gap limit`)
	infeasible = regexp.MustCompile(`^(integer )?infeasible$`)
)

// stated returns the last number that the pattern finds in the text, or −Inf.
func stated(pattern *regexp.Regexp, text string) float64 {
	x := math.Inf(-1)
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if parsed, err := strconv.ParseFloat(match[1], 64); err == nil {
			x = parsed
		}
	}
	return x
}

// read returns what a solver has written, given its output and the gap that it was allowed.
func (e *engine) read(path, output string, gap float64) (backend.Solution, error) {
	solution := backend.Solution{Stop: backend.Unproved, Bound: math.Inf(-1)}
	x, notes, err := e.readPoint(path)
	status := export.StatusOf(notes)
	if match := outputStatus.FindStringSubmatch(output); match != nil && status == "" && e.backend.preset != nil {
		status = match[1] + match[2]
	}
	switch {
	case strings.Contains(status, "unbounded"):
		return backend.Solution{Stop: backend.Unbounded}, nil
	case infeasible.MatchString(status):
		return backend.Solution{Stop: backend.Infeasible}, nil
	case errors.Is(err, fs.ErrNotExist):
		return solution, errors.New("it wrote no solution file")
	case err != nil:
		return solution, fmt.Errorf("its solution file: %w", err)
	case status == "" && x == nil:
		return solution, fmt.Errorf("its solution file has neither a status nor a column of the program, and starts with %.60q", notes)
	case status != "":
		notes += output
	}
	const lastDigit, lastDecimal = 1e-10, 1e-3
	solution.Bound = max(stated(bound, notes), stated(roundedBound, notes)-lastDecimal)
	solution.Bound -= lastDigit * math.Abs(solution.Bound)
	if optimal.MatchString(status) || withinGap.MatchString(status) {
		solution.Stop = backend.Optimal
	} else if status != "" && (x == nil || strings.Contains(status, "no integer solution")) {
		return solution, nil
	}
	solution.X = make([]float64, len(e.program.Cost))
	copy(solution.X, x)
	value, err := e.check(solution.X, strings.TrimSuffix(notes, output), solution.Bound)
	if optimal.MatchString(status) && math.IsInf(solution.Bound, -1) {
		solution.Bound = value - gap*math.Abs(value)
	}
	return solution, err
}

// readPoint returns nil for a file that has no column.
func (e *engine) readPoint(path string) (x []float64, notes string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	notes, err = export.ReadSolution(file, column.MatchString, func(name string, value float64) error {
		j, err := strconv.Atoi(name[1:])
		if err != nil || j >= len(e.program.Cost) {
			return fmt.Errorf("the program has no column %s", name)
		}
		if x == nil {
			x = make([]float64, len(e.program.Cost))
		}
		x[j] = value
		return nil
	})
	return x, notes, errors.Join(err, file.Close())
}

// check returns the value of a point. It refuses one that contradicts the notes or the bound, as that of a file cut short may.
func (e *engine) check(x []float64, notes string, bound float64) (float64, error) {
	const printed = 1e-5 // the relative error of numbers with six digits
	value, claimed, size := e.program.Objective(x), stated(objective, notes), 1+math.Abs(e.program.Offset)
	for j, cost := range e.program.Cost {
		size += math.Abs(cost * x[j])
	}
	switch violation := e.program.Violation(x); {
	case violation > driver.FeasibilityTolerance:
		return value, fmt.Errorf("its solution breaks a constraint by %.2g", violation)
	case !math.IsInf(claimed, -1) && math.Abs(claimed-value) > printed*size:
		return value, fmt.Errorf("it states the objective %g for a solution that has %g", claimed, value)
	case bound > value+printed*size:
		return value, fmt.Errorf("it states the bound %.8g for a solution that has %.8g", bound, value)
	}
	return value, nil
}
