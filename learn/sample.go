// Package learn fits the costs of a Markov random field to labelled samples, by max-margin training.
//
// Costs are linear in the weights. With f, g and h the features of a node, a pair and a clique,
//
//	θ_i(a)    = Σ_k f_k · node[k][a]
//	θ_ij(a,b) = Σ_k g_k · T_k(a,b) + Σ_k g'_k · T_k(b,a) + (the edge bias, if the pair is optional)
//	T_k(a,b)  = table[k][a][b] + agree[k]·[a = b] + any[k]
//
// where g' is the pair's features as seen from j. A clique has a Pⁿ Potts cost, linear in h in the same way.
// The weights agree and any add no new costs; they let evidence about one pair of labels inform the others.
//
// This package works on numbered features and labels. Package predictor goes from users' files to named answers.
package learn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
)

// Ignored is the label of a node whose truth is unknown. It has no loss, and training infers its label.
const Ignored = -1

// MaxFeature bounds the size of a feature's value.
const MaxFeature = 1e30

// Vector is a list of features. If Index is nil it is dense; otherwise Value[k] is feature Index[k].
type Vector struct {
	Index []int32
	Value []float64
}

// All yields the index and value of each feature that is not zero.
func (v Vector) All(yield func(int, float64) bool) {
	for k, value := range v.Value {
		if v.Index != nil {
			k = int(v.Index[k])
		}
		if value != 0 && !yield(k, value) {
			return
		}
	}
}

// Add appends a feature to a sparse or empty vector.
func (v *Vector) Add(index int, value float64) {
	v.Index, v.Value = append(v.Index, int32(index)), append(v.Value, value)
}

// Sample is one graph, with its truth if it is for training.
type Sample struct {
	ID      string
	Nodes   []Node
	Pairs   []Pair
	Cliques []Clique
	// Scene is used if the model has scene labels. It is joined to every node, outside the degree limit.
	Scene Node
	// Observed says that Pair.Present gives the true edges. Otherwise they are latent.
	Observed bool
	// Forbidden lists the labels that may not follow each other in the prediction for a chain, unless no labelling
	// avoids them all. Either may be Boundary. Training does not use it.
	Forbidden [][2]int
}

// Node is something to be labelled.
type Node struct {
	Features Vector
	Label    int
}

// Pair is an edge, or a candidate for one. Fixed pairs that share their vectors' memory share a table.
type Pair struct {
	I, J int
	// Reverse, which may be empty, is the features with the ends exchanged. It makes the cost independent of their order.
	Features, Reverse Vector
	// Mutual is features that are the same from both ends. It acts as part of both vectors, for half the work.
	Mutual Vector
	// Optional leaves it to inference whether the pair is an edge, and Fixed says that it always is. A pair with neither
	// is fixed, unlike an mrf.Pair; so training refuses such pairs if there is a degree limit and none is Optional.
	Optional, Fixed bool
	// Present marks a true edge. Where those pass the degree limit, the nearest count and the others have no loss.
	Present bool
	// Distance, which is not negative, also guides the first guess at latent edges.
	Distance float64
}

// views returns the number of ends from which the pair has features.
func (p *Pair) views() float64 {
	if len(p.Reverse.Value)+len(p.Mutual.Value) > 0 {
		return 2
	}
	return float64(min(len(p.Features.Value), 1))
}

// Clique is a set of nodes with a cost for each uniform labelling, and one for all others.
type Clique struct {
	Nodes    []int
	Features Vector
}

// check reports the first way in which s does not fit the shape.
func (shape Shape) check(s *Sample) error {
	for i, node := range s.Nodes {
		if err := checkNode(node, shape.Labels, shape.NodeFeatures); err != nil {
			return fmt.Errorf("node %d: %w", i, err)
		}
	}
	for e, pair := range s.Pairs {
		err := cmp.Or(checkVector(pair.Features, shape.PairFeatures), checkVector(pair.Reverse, shape.PairFeatures),
			checkVector(pair.Mutual, shape.PairFeatures))
		switch {
		case min(pair.I, pair.J) < 0 || max(pair.I, pair.J) >= len(s.Nodes):
			err = fmt.Errorf("it joins %d and %d, but there are %d nodes", pair.I, pair.J, len(s.Nodes))
		case !(pair.Distance >= 0):
			err = fmt.Errorf("its distance is %g", pair.Distance)
		case pair.Optional && pair.Fixed:
			err = errors.New("it is both Optional and Fixed")
		}
		if err != nil {
			return fmt.Errorf("pair %d: %w", e, err)
		}
	}
	for q, clique := range s.Cliques {
		err := checkVector(clique.Features, shape.CliqueFeatures)
		if i, found := lo.Find(clique.Nodes, func(i int) bool { return i < 0 || i >= len(s.Nodes) }); found {
			err = fmt.Errorf("there is no node %d", i)
		}
		if err != nil {
			return fmt.Errorf("clique %d: %w", q, err)
		}
	}
	if err := checkNode(s.Scene, shape.SceneLabels, shape.SceneFeatures); err != nil && shape.SceneLabels > 0 {
		return fmt.Errorf("scene: %w", err)
	}
	return nil
}

// checkDegree refuses samples that were probably written as if a pair were optional by default.
func (shape Shape) checkDegree(samples []Sample) error {
	has := func(test func(Pair) bool) bool {
		return slices.ContainsFunc(samples, func(s Sample) bool { return slices.ContainsFunc(s.Pairs, test) })
	}
	if shape.MaxDegree > 0 && has(func(p Pair) bool { return !p.Fixed }) && !has(func(p Pair) bool { return p.Optional }) {
		return errors.New("the shape has a MaxDegree, but no pair is Optional; mark each pair as Optional or Fixed")
	}
	return nil
}

func checkNode(node Node, labels, features int) error {
	if node.Label < Ignored || node.Label >= labels {
		return fmt.Errorf("label %d is not among the %d labels", node.Label, labels)
	}
	return checkVector(node.Features, features)
}

func checkVector(v Vector, features int) error {
	if v.Index != nil && len(v.Index) != len(v.Value) {
		return fmt.Errorf("%d feature indices for %d values", len(v.Index), len(v.Value))
	}
	for k, value := range v.Value {
		if v.Index != nil {
			k = int(v.Index[k])
		} else if value == 0 {
			continue
		}
		if k < 0 || k >= features {
			return fmt.Errorf("feature %d is not among the %d features", k, features)
		}
		if !(math.Abs(value) <= MaxFeature) {
			return fmt.Errorf("feature %d is %g, not a number within ±%g", k, value, MaxFeature)
		}
	}
	return nil
}
