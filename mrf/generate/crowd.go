package generate

import (
	"cmp"
	"math"
	"slices"

	"mrfopt/mrf"
)

// crowdRadius is the distance within which two nodes form a pair, unless a number of pairs is asked for.
const crowdRadius = 2.5

func (g *generator) crowd() ([][2]float64, []mrf.Pair) {
	side := math.Sqrt(float64(g.Nodes))
	positions := make([][2]float64, g.Nodes)
	for i := range positions {
		positions[i] = [2]float64{round(side * g.rng.Float64()), round(side * g.rng.Float64())}
	}
	table := mrf.NewTable(string(Crowd), g.Labels, g.Labels, func(a, b int) float64 {
		if a == b {
			return -1
		}
		return g.uniform(0.5)
	})
	var links []link
	if g.Pairs > 0 {
		links = nearest(positions, side, g.Pairs)
	} else {
		links = within(positions, side, crowdRadius)
	}
	pairs := make([]mrf.Pair, len(links))
	for e, l := range links {
		pairs[e] = mrf.Pair{I: int(l.i), J: int(l.j), Cost: table.Times(g.Eta * round(math.Exp(-l.squared/2)))}
	}
	return positions, pairs
}

// link is two nodes, i < j, and their squared distance.
type link struct {
	i, j    int32
	squared float64
}

// nearest returns the count shortest links, ordered by their nodes.
func nearest(positions [][2]float64, side float64, count int) []link {
	var links []link
	// At unit density a radius r gives about nπr²/2 links, and fewer near the border.
	for radius := 1.02 * math.Sqrt(2*float64(count)/math.Pi) / side; len(links) < count; radius *= 1.2 {
		links = within(positions, side, radius)
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.squared, b.squared) })
	slices.SortFunc(links[:count], byNodes)
	return links[:count]
}

func byNodes(a, b link) int { return cmp.Or(cmp.Compare(a.i, b.i), cmp.Compare(a.j, b.j)) }

// within returns the links no longer than radius, ordered by their nodes. It sorts the nodes into a grid of cells at
// least that wide, so that a node's partners lie in nine cells.
func within(positions [][2]float64, side, radius float64) []link {
	width := max(radius, 1)
	stride := int(side/width) + 4 // leaves an empty border
	cell := func(at [2]float64) int { return (int(at[1]/width)+1)*stride + int(at[0]/width) + 1 }
	members := make([][]int32, stride*stride)
	for i, at := range positions {
		members[cell(at)] = append(members[cell(at)], int32(i))
	}
	expected := 1.01 * float64(len(positions)) * math.Pi * radius * radius / 2
	links := make([]link, 0, min(int(expected), allPairs(len(positions))))
	for i, at := range positions {
		first := len(links)
		for k := range 9 {
			for _, j := range members[cell(at)+(k/3-1)*stride+k%3-1] {
				dx, dy := positions[j][0]-at[0], positions[j][1]-at[1]
				// The conversions forbid fused multiply-adds, whose results differ between processors.
				squared := float64(dx*dx) + float64(dy*dy)
				if int(j) > i && squared <= radius*radius {
					links = append(links, link{int32(i), j, squared})
				}
			}
		}
		slices.SortFunc(links[first:], byNodes)
	}
	return links
}
