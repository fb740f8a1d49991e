package driver

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"mrfopt/backend"
)

// Configurable is a solver that takes options by name.
type Configurable interface {
	SetOption(name, value string) error
	OptionNames() []string
}

// TryOptions sets the options on a solver, and explains the first that it refuses. The reserved ones are those that a
// session sets from its context, its limits and its log.
func TryOptions(title string, solver Configurable, options map[string]string, reserved ...string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch {
		case slices.Contains(reserved, name):
			return fmt.Errorf("%w: mrfopt sets %s itself; use its settings for the time limit, the gap and the log", backend.ErrOption, name)
		case options[name] != "" && solver.SetOption(name, options[name]) == nil:
		case slices.Contains(solver.OptionNames(), name):
			return fmt.Errorf("%w: %s does not take %q for %s", backend.ErrOption, title, options[name], name)
		default:
			nearest := slices.MinFunc(solver.OptionNames(), func(a, b string) int {
				return levenshtein.ComputeDistance(a, name) - levenshtein.ComputeDistance(b, name)
			})
			return fmt.Errorf("%w: %s has no option %q; the nearest is %s", backend.ErrOption, title, name, nearest)
		}
	}
	return nil
}

// Numbers reads the options of a solver that has only modes, which are whole numbers, and tolerances.
func Numbers(title string, options map[string]string, modes, tolerances []string) (map[string]float64, error) {
	numbers := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		x, err := strconv.ParseFloat(options[name], 64)
		switch {
		case slices.Contains(modes, name) && (err != nil || x < 0 || x > math.MaxInt32 || x != math.Trunc(x)):
			return nil, fmt.Errorf("%w: %s takes a whole number for %s, not %q", backend.ErrOption, title, name, options[name])
		case slices.Contains(tolerances, name) && !(x > 0 && x < 1):
			return nil, fmt.Errorf("%w: %s takes a number between 0 and 1 for %s, not %q", backend.ErrOption, title, name, options[name])
		case !slices.Contains(modes, name) && !slices.Contains(tolerances, name):
			return nil, fmt.Errorf("%w: %s has no option %q; its options are %v", backend.ErrOption, title, name, slices.Concat(modes, tolerances))
		}
		numbers[name] = x
	}
	return numbers, nil
}

// Loosest returns the largest of the options whose names hold the word, or 0.
func Loosest(options map[string]string, word string) (loosest float64) {
	for name, text := range options {
		if tolerance, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(name, word) {
			loosest = max(loosest, tolerance)
		}
	}
	return loosest
}

// Seconds returns the time limit, or +Inf, for the parts of a solver that watch the clock but never call back.
func Seconds(ctx context.Context) float64 {
	const slack = 5 * time.Millisecond // so that ctx has ended when the solver stops
	deadline, ok := ctx.Deadline()
	if !ok {
		return math.Inf(1)
	}
	return max(0, time.Until(deadline).Seconds()) + slack.Seconds()
}

// Cutoff returns that of the limits, or +Inf.
func Cutoff(limits backend.Limits) float64 {
	if limits.Cutoff == nil {
		return math.Inf(1)
	}
	return *limits.Cutoff
}

// Iterations returns those of the limits, or else the fallback, as a number that C takes.
func Iterations(limits backend.Limits, fallback int) int {
	if limits.Iterations > 0 {
		return min(limits.Iterations, math.MaxInt32)
	}
	return min(fallback, math.MaxInt32)
}
