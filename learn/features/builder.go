package features

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"mrfopt/internal/base/buffer"
	"mrfopt/learn"
	"mrfopt/learn/data"
)

// maxValues limits the feature values that are held at once.
const maxValues = 400_000_000

var errTooMany = fmt.Errorf("the samples need more than %d feature values; use a sparser graph, a smaller window or less data", maxValues)

// Memory holds the pairs and features of samples. The zero value is ready for use, by one goroutine at a time.
type Memory struct {
	indices   buffer.Arena[int32]
	values    buffer.Arena[float64]
	pairLists buffer.Arena[learn.Pair]
	// scratch is the vector being made.
	scratch learn.Vector
}

func (m *Memory) rewind() {
	m.indices.Rewind()
	m.values.Rewind()
	m.pairLists.Rewind()
}

// builder makes one sample.
type builder struct {
	*boundEncoder
	*Memory
	sample learn.Sample
	frame  *data.Frame
	places lattice
	people []body
	// stored counts the feature values of the finished samples that are held with this one, and own those of this one.
	stored *atomic.Int64
	own    int
	// subject is the person or the pair being measured.
	subject subject
	err     error
}

func (enc *boundEncoder) encode(f *data.Frame, memory *Memory, stored *atomic.Int64) (learn.Sample, error) {
	b := &builder{boundEncoder: enc, Memory: memory, frame: f, people: enc.bodies[f], stored: stored}
	b.sample = learn.Sample{
		ID: f.ID(), Nodes: make([]learn.Node, 0, len(f.Nodes)), Observed: enc.Graph == Observed && f.Observed(), Forbidden: enc.Forbidden,
	}
	ordered := enc.Graph == Chain || enc.Graph == Grid
	switch {
	case ordered:
		b.places, b.err = enc.lattice(f)
	case enc.Listed != f.Listed && enc.Graph != None:
		b.err = errors.New("pairs must be listed for all of the data, in training and afterwards, or for none of it")
	}
	for i := 0; i < len(f.Nodes) && b.err == nil; i++ {
		b.addNode(i)
	}
	switch {
	case b.err != nil || enc.Graph == None:
	case ordered:
		b.addLattice()
	default:
		b.addPairs()
	}
	for q := 0; q < len(f.Cliques) && enc.Graph != None; q++ {
		b.scratch.Add(0, 1)
		b.inputs(enc.cliques, 1, f.Cliques[q].Features)
		b.sample.Cliques = append(b.sample.Cliques, learn.Clique{Nodes: f.Cliques[q].Nodes, Features: b.finish()})
	}
	if len(enc.SceneLabels) > 0 {
		b.addScene()
	}
	stored.Add(int64(b.own))
	if b.err != nil {
		return learn.Sample{}, fmt.Errorf("frame %s: %w", f.ID(), b.err)
	}
	return b.sample, nil
}

func (b *builder) inputs(bound binding, offset int, given learn.Vector) {
	b.err = cmp.Or(b.err, bound.encode(&b.scratch, offset, given))
}

// finish returns the scratch vector in memory of its own, and empties it.
func (b *builder) finish() learn.Vector {
	v := learn.Vector{Index: b.indices.Clone(b.scratch.Index), Value: b.values.Clone(b.scratch.Value)}
	b.scratch.Index, b.scratch.Value = b.scratch.Index[:0], b.scratch.Value[:0]
	b.own += len(v.Value)
	b.needRoom(0)
	return v
}

// needRoom fails unless that many more values can be stored.
func (b *builder) needRoom(values int) {
	if int(b.stored.Load())+b.own+values > maxValues {
		b.err = cmp.Or(b.err, errTooMany)
	}
}

func (b *builder) addNode(i int) {
	node, side, inputs := &b.frame.Nodes[i], 2*b.Window+1, len(b.Nodes)
	b.scratch.Add(0, 1)
	for cell := range b.cells() {
		j, found := i, true
		if b.Window > 0 {
			rows := b.cells() / side // 1 in a chain
			j, found = b.places.beside(i, cell%side-b.Window, cell/side-rows/2)
		}
		if found {
			b.inputs(b.nodes, 1+cell*inputs, b.frame.Nodes[j].Features)
		}
	}
	if len(b.NodeMeasures) > 0 {
		b.subject = subject{body: &b.people[i]}
		measure(&b.scratch, 1+b.cells()*inputs, b.nodeMeasures, &b.subject)
	}
	b.sample.Nodes = append(b.sample.Nodes, learn.Node{Features: b.finish(), Label: labelOf(b.labels, node.Label)})
}

// addScene gives the scene the mean features of the nodes.
func (b *builder) addScene() {
	sums := map[int]float64{}
	for _, node := range b.sample.Nodes {
		for k, value := range node.Features.All {
			sums[k] += value
		}
	}
	for _, k := range slices.Sorted(maps.Keys(sums)) {
		b.scratch.Add(k, sums[k]/float64(len(b.sample.Nodes)))
	}
	b.sample.Scene = learn.Node{Features: b.finish(), Label: labelOf(b.scenes, SceneOf(b.frame))}
}

func (b *builder) addLattice() {
	for i := 0; i < len(b.frame.Nodes) && b.err == nil; i++ {
		for direction := range 2 {
			if j, found := b.places.beside(i, 1-direction, direction); found {
				b.sample.Pairs = append(b.sample.Pairs, learn.Pair{I: i, J: j, Fixed: true, Features: b.view(direction, i, j, learn.Vector{})})
			}
		}
	}
}

func (b *builder) addPairs() {
	pairs, err := b.pairs(b.frame)
	// A pair takes about as much room as 20 values, besides at least one for each of its measures.
	const overhead = 20
	b.err, b.own = err, b.own+overhead*len(pairs)
	b.needRoom(len(pairs) * len(b.PairMeasures))
	if b.err != nil {
		return
	}
	isEdge := b.trueEdges(b.frame)
	b.sample.Pairs = b.pairLists.Take(len(pairs))
	for e := 0; e < len(pairs) && b.err == nil; e++ {
		b.sample.Pairs[e] = b.pair(pairs[e])
		b.sample.Pairs[e].Present = isEdge(pairs[e])
	}
}

func (b *builder) pair(c candidate) learn.Pair {
	optional := b.Graph.Unknown() && !c.given.Fixed
	pair := learn.Pair{I: c.I, J: c.J, Optional: optional, Fixed: !optional}
	if !math.IsNaN(c.Length) {
		pair.Distance = c.Length
	}
	if len(b.PairMeasures) > 0 {
		b.subject = pairSubject(&b.people[c.I], &b.people[c.J], b.reach)
		b.measurePair(b.mutualMeasures)
		pair.Mutual = b.finish()
	}
	pair.Features = b.view(0, c.I, c.J, c.given.Features)
	if !c.given.Directed {
		b.subject.reverse()
		pair.Reverse = b.view(0, c.J, c.I, c.given.Reverse)
	}
	return pair
}

// measurePair appends the features of some measures of the pair being made.
func (b *builder) measurePair(measures []boundMeasure) {
	first := len(b.scratch.Value)
	measure(&b.scratch, 1+len(b.Pairs), measures, &b.subject)
	floats.Scale(cmp.Or(b.PairScale, 1), b.scratch.Value[first:])
}

// view returns the features of a pair as node i sees it.
func (b *builder) view(direction, i, j int, given learn.Vector) learn.Vector {
	if len(given.Value) == 0 && len(b.PairMeasures) == 0 && !b.PairInputs {
		return b.constant[direction]
	}
	offset := int(b.constant[direction].Index[0])
	b.scratch.Add(offset, 1)
	b.inputs(b.listed, offset+1, given)
	if b.subject.other != nil {
		b.measurePair(b.viewMeasures)
	}
	offset += 1 + len(b.Pairs) + b.measureWidth
	if b.PairInputs {
		b.inputs(b.nodes, offset, b.frame.Nodes[i].Features)
		b.inputs(b.nodes, offset+len(b.Nodes), b.frame.Nodes[j].Features)
	}
	return b.finish()
}
