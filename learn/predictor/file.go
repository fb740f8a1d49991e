package predictor

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"mrfopt/internal/exchange/modelfile"
	"mrfopt/learn/data"
)

// Write stores the predictor as JSON.
func (p *Predictor) Write(w io.Writer) error {
	return json.NewEncoder(w).Encode(struct {
		modelfile.Header
		*Predictor
	}{modelfile.Predictor, p})
}

// Read opens a model file, which may be compressed. Errors call it name.
func Read(r io.Reader, name string) (*Predictor, error) {
	p := new(Predictor)
	version, err := modelfile.Predictor.Read(r, name, p)
	if err != nil {
		return nil, err
	}
	p.Columns.Version1Names = p.Columns.Version1Names || version == 1
	return p, nil
}

// Validate reports whether a predictor from a file can be used.
func (p *Predictor) Validate() error {
	switch {
	case p.Encoder == nil || p.Model == nil:
		return errors.New("it lacks its encoder or its weights")
	case p.Input != data.Table && p.Input != data.SVMHMM && p.Input != data.JSON:
		return fmt.Errorf("its input %q is unknown", p.Input)
	case p.Encoder.Shape() != p.Model.Shape:
		return errors.New("its features and labels do not fit its weights")
	}
	return cmp.Or(p.Columns.Check(), p.Encoder.Validate(), p.Model.Validate())
}
