package metrics

import (
	"github.com/samber/lo"

	"mrfopt/internal/base/disjoint"
)

// Graphs counts edges and groups over frames. A group is a connected component of two nodes or more.
type Graphs struct {
	Edges Counts
	// Groups counts a true group as found only if a predicted one has exactly its members. For TolerantGroups it is
	// enough that their common members are two thirds of the larger group, as is usual in work on conversation groups.
	Groups, TolerantGroups Counts
}

// Add counts the graphs of one frame. The order of an edge's ends does not matter.
func (g *Graphs) Add(nodes int, truth, predicted [][2]int) {
	lowFirst := func(edge [2]int, _ int) [2]int { return [2]int{min(edge[0], edge[1]), max(edge[0], edge[1])} }
	Count(&g.Edges, lo.Map(truth, lowFirst), lo.Map(predicted, lowFirst))

	trueGroup, trueSizes := disjoint.Components(nodes, truth)
	predictedGroup, predictedSizes := disjoint.Components(nodes, predicted)
	isGroup := func(size int) bool { return size > 1 }
	g.Groups.True += lo.CountBy(trueSizes, isGroup)
	g.Groups.Predicted += lo.CountBy(predictedSizes, isGroup)
	g.TolerantGroups.True, g.TolerantGroups.Predicted = g.Groups.True, g.Groups.Predicted
	for groups, common := range lo.CountValues(lo.Zip2(trueGroup, predictedGroup)) {
		larger := max(trueSizes[groups.A], predictedSizes[groups.B])
		if common > 1 && common == larger {
			g.Groups.Both++
		}
		if common > 1 && 3*common >= 2*larger {
			g.TolerantGroups.Both++
		}
	}
}
