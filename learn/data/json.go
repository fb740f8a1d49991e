package data

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"mrfopt/learn"
)

type jsonSample struct {
	ID, Split, Scene jsonName
	Nodes            []jsonNode
	Pairs            []jsonPair
	Cliques          []jsonClique
}

type jsonNode struct {
	Label    jsonName
	Group    *jsonName
	Features jsonFeatures
}

type jsonPair struct {
	I, J     *int
	Features jsonFeatures
	Reverse  *jsonFeatures
	Fixed    bool
	Edge     *bool
	Distance *float64
}

type jsonClique struct {
	Nodes    []int
	Features jsonFeatures
}

// jsonName is a string or a number.
type jsonName string

func (n *jsonName) UnmarshalJSON(text []byte) error {
	if c := text[0]; c == '-' || c >= '0' && c <= '9' {
		*n = jsonName(text)
		return nil
	}
	return json.Unmarshal(text, (*string)(n))
}

// jsonFeatures is an array, in which null is a missing value, or an object of the named features that are not zero.
type jsonFeatures struct {
	dense  []*float64
	sparse map[string]float64
}

func (f *jsonFeatures) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &f.sparse)
	}
	return json.Unmarshal(text, &f.dense)
}

func (f *jsonFeatures) vector(names *Vocabulary) (v learn.Vector, err error) {
	if names.arrayLength = cmp.Or(names.arrayLength, len(f.dense)); f.dense != nil && len(f.dense) != names.arrayLength {
		return v, fmt.Errorf("%d features, where earlier arrays have %d", len(f.dense), names.arrayLength)
	}
	for k, value := range f.dense {
		if index := names.add("["+strconv.Itoa(k)+"]", Dense); value != nil {
			v.Add(index, *value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.sparse)) {
		v.Add(names.add(name, Sparse), f.sparse[name])
	}
	if slices.ContainsFunc(v.Value, func(x float64) bool { return math.Abs(x) > learn.MaxFeature }) {
		err = fmt.Errorf("a feature is beyond ±%g", learn.MaxFeature)
	}
	return v, err
}

// readJSON reads samples that stand one after another, or in one array.
func (s *Set) readJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	listed := bytes.TrimSpace(text)[0] == '['
	var err error
	if listed {
		_, err = decoder.Token()
	}
	start := int64(0)
	for err == nil && decoder.More() {
		var sample jsonSample
		start = decoder.InputOffset()
		if err = decoder.Decode(&sample); err == nil {
			err = s.addSample(&sample)
		}
	}
	if err == nil && listed {
		_, err = decoder.Token()
	}
	if err == nil {
		if start = decoder.InputOffset(); len(bytes.TrimSpace(text[start:])) == 0 {
			return nil
		}
		err = errors.New("text follows the last sample")
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be this %s", cmp.Or(strings.ToLower(mismatch.Field), "a sample"), mismatch.Value)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the text is cut off")
	}
	before := text[:len(text)-len(bytes.TrimLeft(text[start:], " \t\n,"))]
	return fmt.Errorf("line %d: %w", 1+bytes.Count(before, []byte("\n")), err)
}

func (s *Set) addSample(sample *jsonSample) error {
	id := cmp.Or(string(sample.ID), strconv.Itoa(len(s.Frames)+len(s.latest)+1))
	f := &Frame{Key: []string{id}, Split: Fold(string(sample.Split)), Scene: string(sample.Scene), Listed: true}
	if len(sample.Nodes) == 0 {
		return errors.New("the sample has no nodes")
	}
	for i, given := range sample.Nodes {
		features, err := given.Features.vector(&s.Nodes)
		if err != nil {
			return fmt.Errorf("nodes[%d]: %w", i, err)
		}
		node := Node{Label: s.label(string(given.Label)), Features: features, VX: math.NaN(), VY: math.NaN()}
		if given.Group != nil {
			node.Group, f.HasGroups = group(string(*given.Group)), true
		}
		s.addNode(f, node)
	}
	seen := map[[2]int]bool{}
	for e, given := range sample.Pairs {
		if err := s.addPair(f, given, seen); err != nil {
			return fmt.Errorf("pairs[%d]: %w", e, err)
		}
	}
	for q, given := range sample.Cliques {
		features, err := given.Features.vector(&s.Cliques)
		if err = cmp.Or(err, checkScope(f, given.Nodes...)); err != nil {
			return fmt.Errorf("cliques[%d]: %w", q, err)
		}
		f.Cliques = append(f.Cliques, learn.Clique{Nodes: given.Nodes, Features: features})
	}
	s.latest = append(s.latest, f)
	return nil
}

func checkScope(f *Frame, nodes ...int) error {
	sorted := slices.Compact(slices.Sorted(slices.Values(nodes)))
	if len(nodes) == 0 || len(sorted) < len(nodes) || sorted[0] < 0 || sorted[len(sorted)-1] >= len(f.Nodes) {
		return fmt.Errorf("it needs different nodes from 0 to %d", len(f.Nodes)-1)
	}
	return nil
}

func (s *Set) addPair(f *Frame, given jsonPair, seen map[[2]int]bool) (err error) {
	if given.I == nil || given.J == nil {
		return errors.New("it needs i and j")
	}
	pair := Pair{I: *given.I, J: *given.J, Directed: given.Reverse == nil, Fixed: given.Fixed, Distance: math.NaN()}
	ends := [2]int{min(pair.I, pair.J), max(pair.I, pair.J)}
	if seen[ends] {
		return errors.New("these nodes already have a pair")
	}
	if seen[ends] = true; given.Edge != nil {
		pair.Edge, f.HasEdges = *given.Edge, true
	}
	if given.Distance != nil {
		if pair.Distance = *given.Distance; pair.Distance < 0 {
			return errors.New("its distance is negative")
		}
	}
	if pair.Features, err = given.Features.vector(&s.Pairs); err == nil && given.Reverse != nil {
		pair.Reverse, err = given.Reverse.vector(&s.Pairs)
	}
	f.Pairs = append(f.Pairs, pair)
	return cmp.Or(err, checkScope(f, pair.I, pair.J))
}
