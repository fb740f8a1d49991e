package learn

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/mrf"
)

// maxWeights limits the size of a model.
const maxWeights = 100_000_000

// Shape is the size of a model. It is stated, never guessed, so a training set may lack a label or a feature.
type Shape struct {
	Labels         int `json:"labels"`
	NodeFeatures   int `json:"node_features"`
	PairFeatures   int `json:"pair_features"`
	CliqueFeatures int `json:"clique_features"`
	// SceneLabels is zero in a model without a scene node.
	SceneLabels   int `json:"scene_labels"`
	SceneFeatures int `json:"scene_features"`
	// MaxDegree limits the optional pairs chosen at a node.
	MaxDegree int `json:"max_degree"`
	// Groups makes the chosen pairs a partition of the nodes: a group has at most MaxDegree + 1 of them, and every optional
	// pair inside it is chosen.
	Groups bool `json:"groups,omitempty"`
}

// Model is a shape and its weights.
type Model struct {
	Shape
	// Weights holds, with c labels and s scene labels: c for each node feature; c² + 2 for each pair feature (the table
	// by rows, agree, any); c + 1 for each clique feature (uniform, mixed); s for each scene feature; the s × c table
	// between the scene and a node; and the edge bias.
	Weights []float64 `json:"weights"`
}

// The kinds of weight, in the order of Model.Weights.
const (
	nodeBlock = iota
	pairBlock
	cliqueBlock
	sceneBlock
	linkBlock
	biasBlock
	blocks
)

// block is the weights of one kind: a row for each feature.
type block struct{ start, firstRow, rows, width int }

type layout [blocks + 1]block

// unit is the features of the weights that have none.
var unit = Vector{Value: []float64{1}}

func (shape Shape) layout() (l layout) {
	c, s := shape.Labels, shape.SceneLabels
	for k, size := range [blocks][2]int{
		{shape.NodeFeatures, c}, {shape.PairFeatures, c*c + 2}, {shape.CliqueFeatures, c + 1}, {shape.SceneFeatures, s}, {1, s * c}, {1, 1},
	} {
		l[k].rows, l[k].width = size[0], size[1]
		l[k+1].start, l[k+1].firstRow = l[k].start+size[0]*size[1], l[k].firstRow+size[0]
	}
	return l
}

// Size returns the number of weights, or why the shape is impossible.
func (shape Shape) Size() (int, error) {
	features := max(shape.NodeFeatures, shape.PairFeatures, shape.CliqueFeatures, shape.SceneFeatures)
	switch {
	case shape.Labels < 1 || max(shape.Labels, shape.SceneLabels) > mrf.MaxLabels:
		return 0, fmt.Errorf("%d labels and %d scene labels; a model needs 1 to %d", shape.Labels, shape.SceneLabels, mrf.MaxLabels)
	case min(shape.NodeFeatures, shape.PairFeatures, shape.CliqueFeatures, shape.SceneFeatures, shape.SceneLabels, shape.MaxDegree) < 0:
		return 0, fmt.Errorf("the shape %+v has a negative size", shape)
	case features > maxWeights || shape.layout()[blocks].start > maxWeights:
		return 0, fmt.Errorf("%d labels with %d node and %d pair features need more than %d weights",
			shape.Labels, shape.NodeFeatures, shape.PairFeatures, maxWeights)
	}
	return shape.layout()[blocks].start, nil
}

// Validate reports whether the weights fit the shape.
func (m *Model) Validate() error {
	if k := slices.IndexFunc(m.Weights, func(weight float64) bool { return !(math.Abs(weight) <= 1e60) }); k >= 0 {
		return fmt.Errorf("weight %d is %g", k, m.Weights[k])
	}
	return m.checkSize()
}

func (m *Model) checkSize() error {
	size, err := m.Size()
	if err == nil && size != len(m.Weights) {
		err = fmt.Errorf("the model has %d weights, but its shape needs %d", len(m.Weights), size)
	}
	return err
}

// Problem returns the inference problem of a sample. A scene is its last node, joined to the others by fixed pairs.
// The problem lacks the constraint of Shape.Groups, so for such a model its optimum is a lower bound.
func (m *Model) Problem(s *Sample) (*mrf.Problem, error) {
	if err := m.checkSize(); err != nil {
		return nil, err
	}
	f, err := newField(m.Shape, s)
	if err != nil {
		return nil, err
	}
	f.fill(m.Weights)
	f.forbid()
	return f.Problem, nil
}

// combine sets out to the sum of the block's rows, weighted by the features. It is the inner loop of training.
func (b block) combine(out, weights []float64, features Vector) {
	const group = 6
	weights = weights[b.start:]
	// Rows are short, so a call for each would cost more than its arithmetic. Sparse features instead fill six columns at
	// a time, which stay in registers. The last six may reach past the row, and what they gather there is dropped.
	if len(features.Index) >= group && len(weights) >= (b.rows-1)*b.width+(b.width+group-1)/group*group {
		values := features.Value[:len(features.Index)]
		for column := 0; column < b.width; column += group {
			var s0, s1, s2, s3, s4, s5 float64
			for k, row := range features.Index {
				x, w := values[k], (*[group]float64)(weights[int(row)*b.width+column:])
				s0, s1, s2, s3, s4, s5 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3], s4+x*w[4], s5+x*w[5]
			}
			copy(out[column:], []float64{s0, s1, s2, s3, s4, s5})
		}
		return
	}
	clear(out)
	for k, value := range features.All {
		floats.AddScaled(out, value, weights[k*b.width:][:b.width])
	}
}
