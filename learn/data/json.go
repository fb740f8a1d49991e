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

	"github.com/samber/lo"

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
	I, J     *jsonIndex
	Features jsonFeatures
	Reverse  *jsonFeatures
	Fixed    bool
	Edge     *bool
	Distance *float64
}

type jsonClique struct {
	Nodes    []jsonIndex
	Features jsonFeatures
}

// jsonIndex is a node's number, which may be spelled 2.0.
type jsonIndex int

func (i *jsonIndex) UnmarshalJSON(text []byte) error {
	return json.Unmarshal([]byte(canonicalNumber(string(text))), (*int)(i))
}

// jsonName is a string, a number or a boolean.
type jsonName string

func (n *jsonName) UnmarshalJSON(text []byte) error {
	if strings.ContainsRune("-0123456789tf", rune(text[0])) {
		*n = jsonName(text)
		return nil
	}
	return json.Unmarshal(text, (*string)(n))
}

// jsonFeatures is an array, in which null is a missing value, or an object of the named features that are not zero.
type jsonFeatures struct {
	dense  []any
	sparse map[string]any
}

func (f *jsonFeatures) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &f.sparse)
	}
	return json.Unmarshal(text, &f.dense)
}

func (f *jsonFeatures) vector(names *Vocabulary) (v learn.Vector, err error) {
	names.arrayLength = cmp.Or(names.arrayLength, len(f.dense))
	if f.dense != nil && len(f.dense) != names.arrayLength {
		return v, fmt.Errorf("%d features, where earlier arrays have %d", len(f.dense), names.arrayLength)
	}
	for k, value := range f.dense {
		name := "[" + strconv.Itoa(k) + "]"
		names.add(name, Dense)
		err = cmp.Or(err, addFeature(&v, names, name, arrayValue(value)))
	}
	for _, name := range slices.Sorted(maps.Keys(f.sparse)) {
		err = cmp.Or(err, addFeature(&v, names, name, f.sparse[name]))
	}
	return v, err
}

// arrayValue reads a string in an array as a table's cell would be read: it may spell a number or a missing value.
func arrayValue(value any) any {
	text, ok := value.(string)
	if !ok {
		return value
	}
	if missing(text) {
		return nil
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x
	}
	return text
}

// addFeature appends a JSON value to v. A boolean is 1 or 0, and a string is a category with a feature of its own.
func addFeature(v *learn.Vector, names *Vocabulary, name string, value any) error {
	var x float64
	switch value := value.(type) {
	case nil:
		return nil
	case float64:
		x = value
	case bool:
		x = lo.Ternary(value, 1.0, 0)
	case string:
		v.Add(names.add(name+"="+new(Columns).category(value), Sparse), 1)
		names.noteString(name, value)
		return nil
	default:
		return fmt.Errorf("feature %.40q holds a list or an object; it must be a number, a string or a boolean", name)
	}
	if math.Abs(x) > learn.MaxFeature {
		return fmt.Errorf("feature %.40q is beyond ±%g", name, learn.MaxFeature)
	}
	v.Add(names.add(name, Sparse), x)
	return nil
}

// stringKinds says what the strings under one key have been.
type stringKinds struct{ words, fractions bool }

func (v *Vocabulary) noteString(key, value string) {
	_, err := strconv.ParseFloat(value, 64)
	kinds := v.strings[key]
	kinds.words = kinds.words || err != nil && !missing(value)
	kinds.fractions = kinds.fractions || err == nil && strings.Contains(value, ".")
	v.strings[key] = kinds
}

// checkStrings refuses a key whose strings are all numbers, some with decimals: they are hardly meant as categories.
func (v *Vocabulary) checkStrings() error {
	for _, key := range slices.Sorted(maps.Keys(v.strings)) {
		if v.strings[key] == (stringKinds{fractions: true}) {
			return fmt.Errorf("feature %.40q has numbers in quotes, which would be taken as names; write them without quotes", key)
		}
	}
	return nil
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
		err = decoder.Decode(&sample)
		if err == nil {
			err = s.addSample(&sample)
		}
	}
	if err == nil && listed {
		_, err = decoder.Token()
	}
	if err == nil {
		start = decoder.InputOffset()
		if len(bytes.TrimSpace(text[start:])) == 0 {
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
	f := &Frame{Key: []string{id}, Split: s.Columns.id(string(sample.Split)), Scene: s.Columns.className(string(sample.Scene)), Listed: true}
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
			node.Group, f.HasGroups = s.Columns.member(strings.TrimSpace(string(*given.Group))), true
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
		nodes := lo.Map(given.Nodes, func(i jsonIndex, _ int) int { return int(i) })
		if err := cmp.Or(err, checkScope(f, nodes...)); err != nil {
			return fmt.Errorf("cliques[%d]: %w", q, err)
		}
		f.Cliques = append(f.Cliques, learn.Clique{Nodes: nodes, Features: features})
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
	pair := Pair{I: int(*given.I), J: int(*given.J), Directed: given.Reverse == nil, Fixed: given.Fixed}
	pair.Edge, pair.Distance, f.HasEdges = lo.FromPtr(given.Edge), lo.FromPtrOr(given.Distance, math.NaN()), f.HasEdges || given.Edge != nil
	ends := [2]int{min(pair.I, pair.J), max(pair.I, pair.J)}
	if seen[ends] {
		return errors.New("these nodes already have a pair")
	}
	seen[ends] = true
	if pair.Distance < 0 {
		return errors.New("its distance is negative")
	}
	pair.Features, err = given.Features.vector(&s.Pairs)
	if err == nil && given.Reverse != nil {
		pair.Reverse, err = given.Reverse.vector(&s.Pairs)
	}
	f.Pairs = append(f.Pairs, pair)
	return cmp.Or(err, checkScope(f, pair.I, pair.J))
}
