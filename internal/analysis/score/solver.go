package score

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mrfopt/export"
	"mrfopt/mrf"
)

// wholeTolerance is how far from 0 or 1 a solver may leave a column. Their defaults are 1e-5 or less.
const wholeTolerance = 1e-4

// answerColumn matches the columns of an exported program that hold the answer.
var answerColumn = regexp.MustCompile(`^(mu|z|lambda)_(\d{1,9})_(\d{1,9})(_\d+_\d+)?$`)

// ReadSolverFile returns the answer in another solver's solution of an exported program. It claims no energy, since the
// objective may have been normalised.
func ReadSolverFile(r io.Reader) (mrf.Result, error) {
	labels, edges := map[int]int{}, map[[2]int]bool{}
	var fault error
	notes, err := export.ReadSolution(r, answerColumn.MatchString, func(name string, value float64) error {
		if math.Abs(value) <= wholeTolerance {
			return nil
		}
		parts := answerColumn.FindStringSubmatch(name)
		i, _ := strconv.Atoi(parts[2]) // They are digits.
		second, _ := strconv.Atoi(parts[3])
		_, labelled := labels[i]
		switch {
		case math.Abs(value-1) > wholeTolerance:
			fault = fmt.Errorf("%s is %g, and an answer has only 0 and 1; solve the export of milp", name, value)
		case parts[1] != "mu":
			edges[[2]int{i, second}] = true
		case labelled:
			fault = fmt.Errorf("%s gives node %d a second label", name, i)
		default:
			labels[i] = second
		}
		return nil
	})
	result := mrf.Result{Energy: math.Inf(1), LowerBound: math.Inf(-1), Gap: math.Inf(1)}
	switch status := export.StatusOf(notes); {
	case err != nil:
		return result, err
	case strings.HasSuffix(status, "infeasible"):
		result.Status = mrf.Infeasible
		return result, nil
	case strings.Contains(status, "no integer solution"), status != "" && len(labels) == 0 && fault == nil:
		result.Status = mrf.Unknown
		return result, nil
	case fault == nil && len(labels) == 0:
		fault = errors.New("it is not JSON, and as a solver's solution it has no column mu_I_A that is 1")
	}
	for i := 0; i < len(labels) && fault == nil; i++ {
		a, labelled := labels[i]
		if !labelled {
			fault = fmt.Errorf("node %d has no label: no column mu_%[1]d_A is 1", i)
		}
		result.Labels = append(result.Labels, a)
	}
	result.Edges = slices.SortedFunc(maps.Keys(edges), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	return result, fault
}
