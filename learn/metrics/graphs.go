package metrics

import "mrfopt/internal/disjoint"

// Graphs counts edges and groups over frames. A group is a connected component of two nodes or more.
type Graphs struct {
	Edges Counts
	// Groups counts a true group as found only if a predicted one has exactly its members. For TolerantGroups it is
	// enough that their common members are two thirds of the larger group, as is usual in work on conversation groups.
	Groups, TolerantGroups Counts
}

// Components returns the least node of each node's connected component.
func Components(nodes int, edges [][2]int) []int {
	sets, component := disjoint.New(nodes), make([]int, nodes)
	for _, edge := range edges {
		sets.Join(edge[0], edge[1])
	}
	for i := range component {
		component[i] = sets.Find(i)
	}
	return component
}

// Add counts the graphs of one frame. The order of an edge's ends does not matter.
func (g *Graphs) Add(nodes int, truth, predicted [][2]int) {
	known := make(map[[2]int]bool, len(truth))
	for _, edge := range truth {
		known[edge] = true
	}
	g.Edges.True += len(truth)
	g.Edges.Predicted += len(predicted)
	for _, edge := range predicted {
		if known[edge] || known[[2]int{edge[1], edge[0]}] {
			g.Edges.Both++
		}
	}

	trueGroup, predictedGroup := Components(nodes, truth), Components(nodes, predicted)
	sizes, shared := make([]Counts, nodes), map[[2]int]int{}
	for i := range nodes {
		sizes[trueGroup[i]].True++
		sizes[predictedGroup[i]].Predicted++
		shared[[2]int{trueGroup[i], predictedGroup[i]}]++
	}
	for _, size := range sizes {
		if size.True > 1 {
			g.Groups.True++
		}
		if size.Predicted > 1 {
			g.Groups.Predicted++
		}
	}
	g.TolerantGroups.True, g.TolerantGroups.Predicted = g.Groups.True, g.Groups.Predicted
	for groups, common := range shared {
		larger := max(sizes[groups[0]].True, sizes[groups[1]].Predicted)
		if common > 1 && common == larger {
			g.Groups.Both++
		}
		if common > 1 && 3*common >= 2*larger {
			g.TolerantGroups.Both++
		}
	}
}
