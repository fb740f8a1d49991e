// Package tune lets a developer change a solver's parameter, or turn off one of its engines, without a build:
//
//	MRFOPT_TUNE=star.mutation=false,star.coreNodes=500 mrfopt solve problem.json
//
// No parameter affects whether a bound is valid. CONTRIBUTING.md says how to measure what one is worth.
package tune

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// variable names the environment variable.
const variable = "MRFOPT_TUNE"

var (
	// unused has the settings that no parameter has taken, by name.
	unused = parse(os.Getenv(variable))
	// known lists the parameters as name=value.
	known  []string
	faults []error
)

func parse(text string) map[string]string {
	settings := map[string]string{}
	for setting := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		name, value, _ := strings.Cut(setting, "=")
		settings[name] = value
	}
	return settings
}

// Value declares a parameter, and returns its value. Call it only to initialise a package's variable.
func Value[T bool | int | int64 | float64](name string, usual T) T {
	if text, given := unused[name]; given {
		delete(unused, name)
		if _, err := fmt.Sscan(text, &usual); err != nil {
			faults = append(faults, fmt.Errorf("%s: %s=%s: %w", variable, name, text, err))
		}
	}
	known = append(known, fmt.Sprint(name, "=", usual))
	return usual
}

// Check refuses a setting that has had no effect, and then lists the parameters.
func Check() error {
	if len(unused) > 0 {
		names := slices.Sorted(maps.Keys(unused))
		return fmt.Errorf("%s: no parameter is called %s; there are\n%s", variable, names[0], strings.Join(slices.Sorted(slices.Values(known)), "\n"))
	}
	return errors.Join(faults...)
}
