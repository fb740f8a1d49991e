package driver

import (
	"errors"

	"mrfopt/backend"
)

// Cold refuses every change, which makes the driver load the changed program into a new engine. Embed it in an
// engine, and override the changes that the solver can take warm.
type Cold struct{}

// SetCosts refuses the change.
func (Cold) SetCosts([]int32, []float64) error { return errors.ErrUnsupported }

// SetBounds refuses the change.
func (Cold) SetBounds([]int32, []float64, []float64) error { return errors.ErrUnsupported }

// AddRows refuses the change.
func (Cold) AddRows(*backend.Rows) error { return errors.ErrUnsupported }

// AddColumns refuses the change.
func (Cold) AddColumns(*backend.Columns) error { return errors.ErrUnsupported }

// DeleteRows refuses the change.
func (Cold) DeleteRows([]int32) error { return errors.ErrUnsupported }

// Close frees nothing.
func (Cold) Close() error { return nil }
