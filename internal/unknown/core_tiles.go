package unknown

import (
	"cmp"
	"slices"
)

// tile cuts a piece into compact pieces of about tileNodes, by recursive bisection: it orders the nodes by their
// distance from a peripheral one, and cuts that order in two. The nodes must share one number in the partition.
func (c *core) tile(nodes []int32, round int) {
	numbers := c.partition.Piece
	if len(nodes) <= c.tileNodes+c.largestCluster() {
		slices.Sort(nodes)
		bound := 0.0
		for _, i := range nodes {
			numbers[i] = nodes[0]
			bound += c.partition.ValueAlone(i)
		}
		c.pieces[nodes[0]] = &piece{nodes: nodes, bound: bound, effort: 1, fresh: true}
		return
	}
	order := c.byDistance(nodes, nodes[round*len(nodes)/7%len(nodes)])
	order = c.byCluster(c.byDistance(order, order[len(order)-1]))
	tiles := (len(nodes) + c.tileNodes - 1) / c.tileNodes
	middle := len(order) * (tiles / 2) / tiles
	for c.cluster[order[middle]] == c.cluster[order[middle-1]] {
		middle--
	}
	for _, half := range [][]int32{order[:middle], order[middle:]} {
		for _, i := range half {
			numbers[i] = half[0]
		}
	}
	c.tile(order[:middle:middle], round)
	c.tile(order[middle:], round)
}

// largestCluster is small enough that a border can always pass beside a cluster.
func (c *core) largestCluster() int { return c.tileNodes / 3 }

// byDistance returns the nodes of a piece in breadth-first order from start. Parts that it does not reach follow in turn.
func (c *core) byDistance(nodes []int32, start int32) []int32 {
	const visited = -1
	numbers, number := c.partition.Piece, c.partition.Piece[start]
	order := make([]int32, 0, len(nodes))
	visit := func(j int32, _ float64) {
		if numbers[j] == number {
			numbers[j], order = visited, append(order, j)
		}
	}
	visit(start, 0)
	for next, rest := 0, nodes; next < len(nodes); next++ {
		for ; next == len(order); rest = rest[1:] {
			visit(rest[0], 0)
		}
		c.partition.Links(order[next], visit)
	}
	for _, i := range order {
		numbers[i] = number
	}
	return order
}

// byCluster moves the nodes of each cluster to their mean place in the order, so that no border need cut through an ambiguous place.
func (c *core) byCluster(order []int32) []int32 {
	type tally struct{ places, count int }
	tallies := make(map[int32]tally, len(order))
	for place, i := range order {
		tallies[c.cluster[i]] = tally{tallies[c.cluster[i]].places + place, tallies[c.cluster[i]].count + 1}
	}
	keys := make([]uint64, len(order))
	for k, i := range order {
		own := tallies[c.cluster[i]]
		keys[k] = uint64(own.places/own.count)<<32 | uint64(c.cluster[i])
	}
	places := make([]int32, len(order))
	for k := range places {
		places[k] = int32(k)
	}
	slices.SortFunc(places, func(x, y int32) int { return cmp.Or(cmp.Compare(keys[x], keys[y]), cmp.Compare(x, y)) })
	for k, place := range places {
		places[k] = order[place]
	}
	return places
}
