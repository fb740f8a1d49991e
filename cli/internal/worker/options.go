package worker

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"mrfopt/batch"
	"mrfopt/infer"
	"mrfopt/internal/exchange/ndarray"
)

// optionNames lists the keywords of a call that are no arrays: the worker's own, and then infer.Options.
var optionNames = func() []string {
	names := []string{"jobs", "verbose", "initial_previous", "evidence", "progress"}
	for _, option := range infer.Options() {
		names = append(names, option.Name)
	}
	return names
}()

// takeOptions reads the options among the call's keywords, and leaves the arrays.
func (c *call) takeOptions() (err error) {
	var given [][2]string
	var arrays []ndarray.Array
	verbose := false
	for _, a := range c.Groups["keywords"] {
		switch {
		case !slices.Contains(optionNames, a.Name):
			arrays = append(arrays, a)
		case len(a.Shape) > 0:
			return fmt.Errorf("%s: it is an option, and takes one value", a.Name)
		case a.Name == "jobs":
			c.options.Jobs, err = strconv.Atoi(a.Text())
			if err != nil || c.options.Jobs < 0 || c.options.Jobs > batch.MaxJobs {
				return fmt.Errorf("jobs must be 1 to %d, or 0 for all cores", batch.MaxJobs)
			}
		case a.Name == "verbose":
			verbose, err = strconv.ParseBool(a.Text())
		case a.Name == "initial_previous":
			c.options.FromPrevious, err = strconv.ParseBool(a.Text())
		case a.Name == "evidence":
			c.evidence = a.Text()
		case a.Name == "progress":
			c.progress = a.Text()
		default:
			given = append(given, [2]string{a.Name, a.Text()})
		}
		if err != nil {
			return errors.New(a.Name + " must be True or False")
		}
	}
	c.Groups["keywords"] = arrays
	c.options.Settings, err = infer.ParseSettings(given, c)
	if verbose {
		c.options.Settings.Log = c
	}
	c.options.Settings.Validated = true // by the readers
	return err
}
