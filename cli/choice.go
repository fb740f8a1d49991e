package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mrfopt/mrf"
)

// choice is the flags that pick one problem of an input.
type choice struct {
	id    string
	index uint
	// orFirst takes the first of several problems when no flag is given. Otherwise that is a usage error.
	orFirst bool
}

func (c *choice) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.id, "id", "", "take the problem with this id from a file of several")
	cmd.Flags().UintVar(&c.index, "index", 0, "take the problem at this place in the file, counted from 0")
	cmd.MarkFlagsMutuallyExclusive("id", "index")
}

// find returns the chosen problem, and sets index to its place.
func (c *choice) find(cmd *cobra.Command, in *inputs) (found *mrf.Problem, err error) {
	byID := cmd.Flags().Changed("id")
	mustBeAlone := !c.orFirst && !byID && !cmd.Flags().Changed("index")
	var count uint
	var unreadable error
	for item, err := range in.problems {
		if err := cmp.Or(cmd.Context().Err(), err); err != nil {
			return nil, err
		}
		if found != nil {
			return nil, usage(errors.New("the input holds several problems; choose one with --id or --index"))
		}
		count++
		if !byID && count <= c.index {
			continue
		}
		p, err := item.Decode()
		if byID && (err != nil || p.ID != c.id) {
			unreadable = cmp.Or(unreadable, err)
			continue
		}
		found, c.index = p, count-1
		if err != nil || !mustBeAlone {
			return found, err
		}
	}
	switch {
	case found != nil:
		return found, nil
	case byID:
		return nil, errors.Join(fmt.Errorf("no problem has the id %q", c.id), unreadable)
	}
	return nil, fmt.Errorf("there is no problem %d: the input has %d, counted from 0", c.index, count)
}
