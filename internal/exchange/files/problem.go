package files

import (
	"strings"

	"github.com/go-faster/jx"
)

// ProblemError is a fault in a problem whose id is known, so that its result can bear that id.
type ProblemError struct {
	ID        string
	NumericID bool
	// Err names the file and the place.
	Err error
}

func (e *ProblemError) Error() string { return e.Err.Error() }
func (e *ProblemError) Unwrap() error { return e.Err }

// JSONID returns a problem's id as JSON: a string, a number or null.
func JSONID(id string, numeric bool) []byte {
	var w jx.Writer
	switch {
	case id == "":
		w.Null()
	case numeric && jx.DecodeStr(id).Next() == jx.Number && jx.Valid([]byte(id)):
		w.RawStr(strings.TrimSpace(id))
	default:
		w.Str(strings.ToValidUTF8(id, "\uFFFD"))
	}
	return w.Buf
}
