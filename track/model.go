package track

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/samber/lo"

	"mrfopt/internal/exchange/modelfile"
)

// Model is the learned costs of tracking. Its weights multiply terms that are scaled to each video anew, so it serves
// videos of other sizes and speeds too.
type Model struct {
	// Columns says how its tables are read, and Truth which of their columns held the true tracks. Run uses neither.
	Columns Columns      `json:"columns"`
	Truth   TruthColumns `json:"truth"`
	// Divide, Merge and Clutter say what the true tracks had. MaxGap is as in Options.
	Divide   bool      `json:"divide"`
	Merge    bool      `json:"merge"`
	Clutter  bool      `json:"clutter"`
	MaxGap   int       `json:"max_gap"`
	States   []string  `json:"states,omitempty"`
	Features []Feature `json:"features,omitempty"`
	// Weights has one for each term, by a name such as "link.move", and the costs of the states as Options.Costs names them.
	Weights map[string]float64 `json:"weights"`
}

// Feature has the mean and the standard deviation of one of Detections.Features, and its mean change along a true link.
type Feature struct {
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
	Change float64 `json:"change"`
}

// standard returns the term of a detection's value, and change that of the difference along a link. Both are 0 for a
// usual value and for a missing one, and grow slowly, so that an outlier does not decide alone.
func (f Feature) standard(x float64) float64 { return orZero(math.Asinh((x - f.Mean) / f.Spread)) }
func (f Feature) change(x float64) float64   { return orZero(math.Log((1 + math.Abs(x)/f.Change) / 2)) }

func orZero(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

// names returns those of the weights, kind by kind.
func (m *Model) names() (names []string) {
	for kind := range state {
		for _, term := range slices.Concat(likelihoodTerms[kind], otherTerms[kind]) {
			names = append(names, kindNames[kind]+"."+term)
		}
		for k := range m.Features {
			names = append(names, fmt.Sprintf("%s.feature%d", kindNames[kind], k+1))
		}
	}
	return append(names, stateCostNames(m.States)...)
}

// vector returns the weights in the order of their names.
func (m *Model) vector() []float64 {
	return lo.Map(m.names(), func(name string, _ int) float64 { return m.Weights[name] })
}

func (m *Model) setVector(weights []float64) {
	m.Weights = lo.SliceToMap(lo.Zip2(m.names(), weights), lo.Tuple2[string, float64].Unpack)
}

// Validate reports whether a model from a file can be used.
func (m *Model) Validate() error {
	if len(m.States) > maxStates {
		return fmt.Errorf("it has more than %d states", maxStates)
	}
	if lacking := lo.Without(m.names(), lo.Keys(m.Weights)...); len(lacking) > 0 {
		return fmt.Errorf("it lacks the weight %q", lacking[0])
	}
	return nil
}

// adoptModel takes the weights and the options of the model, if there is one.
func (j *job) adoptModel() error {
	m := j.Model
	switch {
	case m == nil && len(j.Features) == 0:
		return nil
	case m == nil || j.hasOwnCosts():
		return errors.New("features need a model, and a model cannot price links that have costs")
	case len(m.Features) != len(j.Features):
		return fmt.Errorf("the model has %d features, and the detections have %d", len(m.Features), len(j.Features))
	}
	j.weights = split(m.vector(), len(m.Features))
	j.Divide, j.Merge, j.MaxGap = j.Divide || m.Divide, j.Merge || m.Merge, cmp.Or(j.MaxGap, m.MaxGap)
	j.blank.Clutter, j.blank.States = j.blank.Clutter || m.Clutter, m.States
	return m.Validate()
}

// Write stores the model as JSON.
func (m *Model) Write(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", " ")
	return out.Encode(struct {
		modelfile.Header
		*Model
	}{modelfile.Tracker, m})
}

// ReadModel opens a model file, which may be compressed. Errors call it name.
func ReadModel(r io.Reader, name string) (*Model, error) {
	m := new(Model)
	_, err := modelfile.Tracker.Read(r, name, m)
	return m, err
}
