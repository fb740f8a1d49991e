// Package features turns frames of named data into numbered samples: it builds their graphs, scales the given
// features, and adds those that come from boxes, positions, poses and tracks.
package features

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"mrfopt/learn"
	"mrfopt/learn/data"
)

// Encoder is what was learned about the inputs before training. It is stored with the weights.
type Encoder struct {
	Options
	// Labels is one empty name if the data has no labels, and only its graph is learned.
	Labels      []string `json:"labels"`
	SceneLabels []string `json:"scene_labels,omitempty"`
	// Listed says that the pairs came with the data.
	Listed  bool    `json:"listed"`
	Nodes   []Input `json:"nodes"`
	Pairs   []Input `json:"pairs"`
	Cliques []Input `json:"cliques"`
	// NodeMeasures and PairMeasures are the built-in features in use.
	NodeMeasures []Measure `json:"node_measures"`
	PairMeasures []Measure `json:"pair_measures"`
	// PairScale, unless it is zero, multiplies the measures of pairs. With c labels each has c times the weights of a
	// node's measure, and a scale of 1/√c regularises them c times as strongly.
	PairScale float64 `json:"pair_scale,omitempty"`
	// GivenVelocities says that all motion comes from the data's velocities, and none from places and times. The two may
	// have different units of time, and recordings often number their frames at different rates.
	GivenVelocities bool `json:"given_velocities,omitempty"`
	// Groups is that of learn.Shape, and Forbidden that of learn.Sample.
	Groups    bool     `json:"groups,omitempty"`
	Forbidden [][2]int `json:"forbidden,omitempty"`
}

// Fit returns the encoder for the training frames, which are some of the set's.
func Fit(set *data.Set, frames []*data.Frame, options Options) (*Encoder, error) {
	if err := cmp.Or(options.Check(), set.Check()); err != nil {
		return nil, err
	}
	e := &Encoder{Options: options, Listed: slices.ContainsFunc(frames, func(f *data.Frame) bool { return f.Listed })}
	observed := slices.ContainsFunc(frames, func(f *data.Frame) bool { return len(f.Edges()) > 0 })
	e.GivenVelocities = len(set.Columns.Velocity) > 0 && slices.ContainsFunc(frames, hasVelocities)
	e.chooseDefaults(set, frames, observed)
	e.fitLabels(frames)
	e.fitInputs(set, frames)
	switch {
	case e.Labels[0] == "" && !observed:
		return nil, errors.New("there is nothing to learn: no row has a label, and no two share a group; name the column of the labels or of the groups")
	case e.Graph == Observed && !observed:
		return nil, errors.New("graph observed needs groups or edges, and the data has neither")
	case len(e.Labels) < 2 && e.Graph != Observed:
		return nil, fmt.Errorf("training needs two labels or more, or graph observed, but the labels are %q; is the label column named?", e.Labels)
	case e.Window > 0 && e.Graph != Chain && e.Graph != Grid:
		return nil, errors.New("a window needs graph chain or grid")
	case e.Transitions == SeenTransitions && e.Graph != Chain:
		return nil, errors.New("forbidding transitions needs graph chain")
	}
	enc, err := e.bind(set)
	if err == nil {
		err = enc.fitMeasures(frames)
	}
	if err == nil && len(e.Nodes)+len(e.Pairs)+len(e.Cliques)+len(e.NodeMeasures)+len(e.PairMeasures) == 0 {
		err = errors.New("there are no features; name columns of numbers, scores, categories, boxes or positions")
	}
	_, tooLarge := e.Shape().Size()
	if err := cmp.Or(err, tooLarge); err != nil {
		return nil, err
	}
	e.Forbidden = e.forbiddenTransitions(frames)
	return e, nil
}

func hasVelocities(f *data.Frame) bool {
	return slices.ContainsFunc(f.Nodes, func(node data.Node) bool { return !math.IsNaN(node.VX) })
}

func (e *Encoder) chooseDefaults(set *data.Set, frames []*data.Frame, observed bool) {
	e.Graph = cmp.Or(e.Graph, defaultGraph(set.Format, observed))
	e.Neighbours, e.Scene = cmp.Or(e.Neighbours, DefaultNeighbours), e.Scene || set.Columns.Scene != ""
	switch {
	case e.Graph == Latent && e.MaxDegree == 0:
		e.MaxDegree, e.Groups = latentGroupSize-1, true
	case e.Graph == Observed:
		most := greatestDegree(frames)
		e.MaxDegree = cmp.Or(e.MaxDegree, most)
		// Groups of two are a matching, which inference solves exactly.
		e.Groups = e.MaxDegree >= max(most, 2) && !slices.ContainsFunc(frames, func(f *data.Frame) bool { return f.HasEdges })
	}
	e.MaxDegree = cmp.Or(e.MaxDegree, defaultMaxDegree)
}

func defaultGraph(format data.Format, observed bool) Graph {
	switch {
	case format == data.SVMHMM:
		return Chain
	case format == data.JSON:
		return Full
	case observed:
		return Observed
	}
	return Latent
}

func greatestDegree(frames []*data.Frame) (most int) {
	for _, f := range frames {
		ends := lo.FlatMap(f.Edges(), func(edge [2]int, _ int) []int { return edge[:] })
		most = max(most, lo.Max(lo.Values(lo.CountValues(ends))))
	}
	return most
}

func (e *Encoder) fitLabels(frames []*data.Frame) {
	labels, scenes := map[string]string{}, map[string]string{}
	for _, f := range frames {
		for _, node := range f.Nodes {
			labels[data.Fold(node.Label)] = node.Label
		}
		scene := SceneOf(f)
		scenes[data.Fold(scene)] = cmp.Or(scenes[data.Fold(scene)], scene)
	}
	delete(labels, "")
	delete(scenes, "")
	e.Labels = slices.SortedFunc(maps.Values(labels), compareNames)
	if len(e.Labels) == 0 {
		e.Labels = []string{""}
	}
	if e.Scene {
		e.SceneLabels = slices.SortedFunc(maps.Values(scenes), compareNames)
	}
}

// compareNames puts whole numbers first, by value.
func compareNames(a, b string) int {
	value := func(name string) float64 {
		if n, err := strconv.Atoi(data.Fold(name)); err == nil {
			return float64(n)
		}
		return learn.MaxFeature
	}
	return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(data.Fold(a), data.Fold(b)))
}

// SceneOf returns a frame's scene label, or else its most common label, of which the first in order wins a tie.
func SceneOf(f *data.Frame) string {
	if f.Scene != "" {
		return f.Scene
	}
	counts, best := map[string]int{}, ""
	for _, node := range f.Nodes {
		if node.Label == "" {
			continue
		}
		counts[node.Label]++
		lead := counts[node.Label] - counts[best]
		if lead > 0 || lead == 0 && node.Label != best && compareNames(node.Label, best) < 0 {
			best = node.Label
		}
	}
	return best
}

// cells returns the number of nodes in a window.
func (e *Encoder) cells() int {
	side := 2*e.Window + 1
	if e.Graph == Grid {
		return side * side
	}
	return side
}

// pairWidth is the number of features of a pair in one direction: a constant, the inputs, the measures, and then the
// inputs of its two nodes.
func (e *Encoder) pairWidth() int {
	width := 1 + len(e.Pairs) + totalWidth(e.PairMeasures)
	if e.PairInputs {
		width += 2 * len(e.Nodes)
	}
	return width
}

// nodeWidth is the number of features of a node: a constant, the inputs of each cell of its window, and the measures.
func (e *Encoder) nodeWidth() int { return 1 + e.cells()*len(e.Nodes) + totalWidth(e.NodeMeasures) }

// Shape returns the size of the model.
func (e *Encoder) Shape() learn.Shape {
	shape := learn.Shape{
		Labels: len(e.Labels), NodeFeatures: e.nodeWidth(), PairFeatures: e.pairWidth(), CliqueFeatures: 1 + len(e.Cliques),
		SceneLabels: len(e.SceneLabels), MaxDegree: e.MaxDegree, Groups: e.Groups,
	}
	if shape.SceneLabels > 0 {
		shape.SceneFeatures = shape.NodeFeatures
	}
	switch e.Graph {
	case None:
		shape.PairFeatures = 0
	case Grid:
		shape.PairFeatures *= 2
	}
	return shape
}

// Validate reports whether an encoder from a file can be used.
func (e *Encoder) Validate() error {
	if e.Graph == "" || e.Neighbours == 0 {
		return errors.New("it lacks its graph or its number of neighbours")
	}
	for _, input := range slices.Concat(e.Nodes, e.Pairs, e.Cliques) {
		if !(input.Scale > 0) {
			return fmt.Errorf("feature %s has the scale %g", input.Name, input.Scale)
		}
	}
	_, nodeErr := bindMeasures(e.NodeMeasures, nodeFormulas)
	_, pairErr := bindMeasures(e.PairMeasures, pairFormulas)
	return cmp.Or(e.Check(), nodeErr, pairErr)
}
