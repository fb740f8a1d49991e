// Package modelfile reads the JSON files of trained models.
package modelfile

import (
	"encoding/json"
	"fmt"
	"io"

	"mrfopt/internal/exchange/files"
)

// Header starts every model file.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// The headers that this release writes. It reads every earlier version too.
var (
	Predictor = Header{"mrfopt-model", 2}
	Tracker   = Header{"mrfopt-tracker", 1}
)

// Text returns a file, unpacked, and its header.
func Text(r io.Reader) (text []byte, h Header, err error) {
	const maxBytes = 4 << 30 // above the text of the largest model
	if text, err = io.ReadAll(io.LimitReader(files.NewText(r), maxBytes)); err != nil {
		return nil, h, files.Cause(err)
	}
	if err = json.Unmarshal(text, &h); err != nil {
		err = fmt.Errorf("it is not a model file, or is damaged: %w", err)
	}
	return text, h, err
}

// Read fills model from a file of this format, and returns the file's version. Errors call the file name.
func (want Header) Read(r io.Reader, name string, model interface{ Validate() error }) (version int, err error) {
	text, h, err := Text(r)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s: %w", name, err)
	case h.Format != want.Format || h.Version < 1:
		return 0, fmt.Errorf("%s: it is not a model file of the format %q with a version; its format is %.40q", name, want.Format, h.Format)
	case h.Version > want.Version:
		return 0, fmt.Errorf("%s: the model has version %d, and this release reads up to %d; update mrfopt", name, h.Version, want.Version)
	}
	if err = json.Unmarshal(text, model); err == nil {
		err = model.Validate()
	}
	if err != nil {
		return 0, fmt.Errorf("%s: the model is damaged: %w", name, err)
	}
	return h.Version, nil
}
