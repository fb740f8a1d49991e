package metrics

import "mrfopt/internal/disjoint"

// Graphs counts edges and groups over frames. A group is a connected component of two nodes or more.
type Graphs struct {
	Edges Counts
	// Groups counts a true group as found only if a predicted one has exactly its members. For TolerantGroups it is
	// enough that their common members are two thirds of the larger group, as is usual in work on conversation groups.
	Groups, TolerantGroups Counts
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

	trueGroup, trueSizes := disjoint.Components(nodes, truth)
	predictedGroup, predictedSizes := disjoint.Components(nodes, predicted)
	shared := map[[2]int]int{}
	for i := range nodes {
		shared[[2]int{trueGroup[i], predictedGroup[i]}]++
		if trueSizes[i] > 1 {
			g.Groups.True++
		}
		if predictedSizes[i] > 1 {
			g.Groups.Predicted++
		}
	}
	g.TolerantGroups.True, g.TolerantGroups.Predicted = g.Groups.True, g.Groups.Predicted
	for groups, common := range shared {
		larger := max(trueSizes[groups[0]], predictedSizes[groups[1]])
		if common > 1 && common == larger {
			g.Groups.Both++
		}
		if common > 1 && 3*common >= 2*larger {
			g.TolerantGroups.Both++
		}
	}
}
