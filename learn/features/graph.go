package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"mrfopt/internal/base/spanning"
	"mrfopt/learn/data"
)

// maxCrowd limits the nodes of a frame in which all pairs are considered, and maxComplete of one that keeps them all.
const (
	maxCrowd    = 5000
	maxComplete = 1000
)

// cell is a place in a grid or chain.
type cell struct{ x, y int }

// lattice is the places of a frame's nodes.
type lattice struct {
	cells []cell
	nodes map[cell]int
}

func (enc *boundEncoder) lattice(f *data.Frame) (lattice, error) {
	l := lattice{make([]cell, len(f.Nodes)), make(map[cell]int, len(f.Nodes))}
	for i, node := range f.Nodes {
		l.cells[i] = cell{i, 0}
		if enc.Graph == Grid {
			l.cells[i] = cell{int(node.X), int(node.Y)}
			_, taken := l.nodes[l.cells[i]]
			whole := float64(int32(node.X)) == node.X && float64(int32(node.Y)) == node.Y
			if taken || !whole {
				return l, fmt.Errorf("a grid needs a different whole position for each node, but one is at (%g, %g)", node.X, node.Y)
			}
		}
		l.nodes[l.cells[i]] = i
	}
	return l, nil
}

func (l lattice) beside(i, dx, dy int) (j int, found bool) {
	j, found = l.nodes[cell{l.cells[i].x + dx, l.cells[i].y + dy}]
	return j, found
}

// allPairs returns the listed pairs of a frame, or else all, with their distances where those are known.
func (enc *boundEncoder) allPairs(f *data.Frame) ([]spanning.Edge, error) {
	people := enc.bodies[f]
	var edges []spanning.Edge
	add := func(i, j int, distance float64) {
		if math.IsNaN(distance) && enc.located {
			distance = people[i].distance(&people[j])
		}
		edges = append(edges, spanning.Edge{I: i, J: j, Length: distance})
	}
	for _, pair := range f.Pairs {
		add(pair.I, pair.J, pair.Distance)
	}
	if f.Listed {
		return edges, nil
	}
	limit := maxCrowd
	if enc.Graph == Full || !enc.located || enc.Graph != Tree && enc.Neighbours > maxComplete/4 {
		limit = maxComplete
	}
	if len(f.Nodes) > limit {
		return nil, fmt.Errorf("it has %d nodes; unless the pairs are listed, the limit for graph %s on this data is %d", len(f.Nodes), enc.Graph, limit)
	}
	edges = make([]spanning.Edge, 0, len(f.Nodes)*(len(f.Nodes)-1)/2)
	for j := range f.Nodes {
		for i := range j {
			add(i, j, math.NaN())
		}
	}
	return edges, nil
}

// candidate is a pair of a frame, with what the data says about it if it is listed.
type candidate struct {
	spanning.Edge
	given *data.Pair
}

// pairs returns those that the graph, which is not a lattice, gives the frame.
func (enc *boundEncoder) pairs(f *data.Frame) ([]candidate, error) {
	edges, err := enc.allPairs(f)
	keep := slices.Repeat([]bool{true}, len(edges))
	switch {
	case err != nil:
		return nil, err
	case enc.Graph == Tree:
		if slices.ContainsFunc(edges, func(e spanning.Edge) bool { return math.IsNaN(e.Length) }) {
			return nil, errors.New("graph tree needs boxes, positions or the distance of each pair")
		}
		keep = spanning.Forest(len(f.Nodes), edges)
	case enc.Graph.Unknown() && enc.located && !f.Listed && len(f.Nodes) > enc.Neighbours+1:
		keep = nearest(len(f.Nodes), edges, enc.Neighbours)
	}
	pairs, unlisted := make([]candidate, 0, min(len(edges), len(f.Nodes)*enc.Neighbours)), new(data.Pair)
	for e, edge := range edges {
		pair := candidate{edge, unlisted}
		if f.Listed {
			pair.given = &f.Pairs[e]
		}
		if keep[e] || pair.given.Fixed {
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

// nearest marks the edges that are among the count shortest at either end.
func nearest(nodes int, edges []spanning.Edge, count int) []bool {
	shortest := make([][]int, nodes)
	for e, edge := range edges {
		for _, i := range [2]int{edge.I, edge.J} {
			list := shortest[i]
			if len(list) < count || edge.Length < edges[list[count-1]].Length {
				at, _ := slices.BinarySearchFunc(list, edge.Length, func(f int, length float64) int { return cmp.Compare(edges[f].Length, length) })
				shortest[i] = slices.Insert(list, at, e)[:min(len(list)+1, count)]
			}
		}
	}
	keep := make([]bool, len(edges))
	for _, e := range slices.Concat(shortest...) {
		keep[e] = true
	}
	return keep
}

// trueEdges returns the test of whether a pair of the frame is a true edge. Only an observed graph has any.
func (enc *boundEncoder) trueEdges(f *data.Frame) func(candidate) bool {
	var present map[[2]int]struct{}
	if enc.Graph == Observed {
		present = lo.Keyify(f.Edges())
	}
	return func(pair candidate) bool { return lo.HasKey(present, [2]int{min(pair.I, pair.J), max(pair.I, pair.J)}) }
}
