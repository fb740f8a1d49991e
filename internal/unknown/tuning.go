package unknown

import (
	"math"
	"time"

	"mrfopt/internal/engine"
)

// The engines, by their names in the log, with what their work counts.
const (
	assignmentEngine  engine.Name = "assignment"     // pairs
	presolveEngine    engine.Name = "presolve"       // pairs
	matchingEngine    engine.Name = "matching"       // edges
	ascentEngine      engine.Name = "ascent"         // star.Dual.Work
	roundingEngine    engine.Name = "rounding"       // star.Dual.Work
	feasibilityEngine engine.Name = "feasibility"    // nodes
	rerouteEngine     engine.Name = "reroute"        // matchings
	regionEngine      engine.Name = "regions"        // regions searched
	mutationEngine    engine.Name = "mutation"       // mutations searched
	searchEngine      engine.Name = "search"         // tree nodes
	coreEngine        engine.Name = "core"           // nodes of the pieces solved
	treeEngine        engine.Name = "branch and cut" // tree nodes
	relaxationEngine  engine.Name = "star LP"        // LP solves
)

// No constant below affects the validity of a bound. Each group names the benchmark of the root package that sets it.
// Widths and thresholds are shares of the model's contrast, unless they are counted in widths of the smoothing.

// Sizes of components, in nodes. BenchmarkExactAgainstMILP and BenchmarkFrames set them.
const (
	// Up to tinyNodes, the search starts with no annealing, and starting a goroutine would take longer than it.
	tinyNodes = 12
	// Up to rivalNodes, the search in Go can beat the LP, so the two take turns. In a dense model, where one choice
	// settles many others, it can up to denseRivalNodes.
	rivalNodes, denseRivalNodes = 64, 110
	// A model of n nodes is dense from n²/denseShare edges on.
	denseShare = 5
	// From largeNodes on, a component has all the workers to itself.
	largeNodes = 2500
	// From roughAnswerLabels labels in all, annealing takes so long that a greedy answer comes first.
	roughAnswerLabels = 20_000
	// From heavyColumns first columns or heavyLabels labels, the first LP takes seconds, so regions are searched before it.
	heavyColumns, heavyLabels = 4000, 12_500
)

// The stopping rule.
const (
	// The margins keep the gap that is reached inside the one that is asked for.
	proofMargin, gapMargin = 0.9, 0.99
	// A tiny component is proved to this share of the tolerance, which costs it nothing.
	tinyProofShare = 1e-3
	// Before a deadline, roundingTimePerNode is kept for making an answer, but at most a third of the time left.
	roundingTimePerNode = 30 * time.Microsecond
	// A schedule skips stages to end in time. One with no rounding gets unroundedTimeShare of that time, since more must follow.
	unroundedTimeShare = 0.6
	// shortestTurn is the least time that a component gets while others wait.
	shortestTurn = 100 * time.Millisecond
)

// Block ascent. BenchmarkDense, BenchmarkSparse, BenchmarkTracking and BenchmarkDearBirths set these.
const (
	// With at most edgesPerColumn edges for each first column, every edge starts active.
	edgesPerColumn = 10.0 / 3
	// One pricing activates at most this many edges for each port.
	activationsPerPort = 8
	// Sweeps work on margins below some widths plus focusFloor. A narrower focus is faster, but blocks the ascent.
	focusFloor = 0.02
	// With more than narrowShare of the nodes in focus, every stage prices all edges and reports its bound.
	narrowShare = 0.9
	// Decimation has a wider focus, since fixing a label moves its neighbours far.
	decimationWidths, decimationFloor = 4.0, 0.05
	// Degree costs are dear if they raise the contrast above dearRatio times the model's detail.
	dearRatio = 2.0
	// The quick schedule then starts quickHeat times wider, and the hot one up to mostHeat times, in proportion to the gap.
	// Smoothing that is too wide drives the multipliers so far off that they do not come back.
	quickHeat, mostHeat = 3.0, 10.0
	// More sweeps of decimation, and more rounds of matching and local search, give slightly better answers.
	decimationSweeps, polishRounds = 4, 2
	// A gap of at most fewSteps steps of the costs gets up to extraRoundings more roundings.
	fewSteps, extraRoundings = 8.0, 6
)

// quickSchedule gives the first answer and bound, and slowSchedule comes near the star LP's optimum.
// briefSchedule stands for the first where the search comes next, since that goes on with the ascent.
// thoroughSchedule stands for the second before a core, where the multipliers have far to travel,
// and hotSchedule where degree costs dwarf the others.
var (
	quickSchedule = schedule{firstWidth: 0.4, cooling: 0.6, stride: 1.5, focusWidths: 2, stages: 7, sweeps: 4, roundEvery: math.MaxInt}
	briefSchedule = schedule{firstWidth: 0.2, cooling: 0.35, stride: 1.5, focusWidths: 2, stages: 3, sweeps: 6, roundEvery: math.MaxInt}
	slowSchedule  = schedule{firstWidth: 0.03, cooling: 0.7, stride: 1.75, focusWidths: 2, stages: 9, sweeps: 10, roundEvery: 4}

	thoroughSchedule = schedule{firstWidth: 0.1, cooling: 0.74, stride: 1.85, focusWidths: 2.5, stages: 18, sweeps: 13}
	hotSchedule      = schedule{firstWidth: 0.1, cooling: 0.74, stride: 1.9, focusWidths: 2.5, stages: 18, sweeps: 20}
)

// Large neighbourhood search. BenchmarkSparse, BenchmarkNoLibrary and BenchmarkFrontier set these.
const (
	// Regions grow from firstRegion free nodes to lastRegion. Larger ones find more, at a cost that grows fast.
	firstRegion, lastRegion = 16, 70
	// regionBatch regions are solved side by side. It is fixed, so that results do not depend on the workers.
	regionBatch = 32
	// The search of a region ends after regionSearchNodes tree nodes, or within regionTolerance of its optimum.
	regionSearchNodes, regionTolerance = 30, 1e-4
	// From recombineNodes nodes on, an answer is likely to be better than the incumbent in some places only.
	recombineNodes = 40
	// A pass over regions, or a batch of mutations, is idle if it closes less than idlePassShare of the gap.
	idlePassShare = 0.005
	// Regions leave out the edges that would raise the bound by unlikelyExcess, and the labels that would by twice that.
	unlikelyExcess = 0.25
	// In a rerouting, one in keptEvery nodes on a track stays on it, so that tracks can divide there. A rerouting is idle if it
	// closes less than idleRerouteShare of the gap, and reroutePatience idle ones in a row end the run.
	keptEvery, idleRerouteShare, reroutePatience = 5, 0.03, 2
	// A mutation fixes fixedShare of the labels.
	fixedShare = 0.5
	// In a model of n nodes it gets mutationWork/n tree nodes, within these limits: in a large one, branching changes little.
	mutationWork, leastMutationNodes, mostMutationNodes = 9000, 4, 30
	// mutationBatch mutations are solved side by side. They start from one incumbent, so more would be wasted.
	mutationBatch = 2
	// A gap of over wideGap for each node is wide, and so is one of over wideFirstGap after only the quick schedule.
	// Mutations then come before the first LP, and go on until wideGapPatience batches in a row are idle.
	wideGap, wideFirstGap, wideGapPatience = 0.02, 0.08, 2
	// Between the turns of the tree or the search, they get an idle batch for every so many of its nodes.
	treeNodesPerPatience, searchNodesPerPatience = 10, 480
)

// The search in Go. BenchmarkExactAgainstMILP and BenchmarkHard set these.
const (
	// Its open nodes may take the memory limit divided by openNodeShare. From mostOpenNodes on, it goes depth first.
	openNodeShare, mostOpenNodes = 8, 16_000
	// A second lane opens after secondSearchLaneNodes tree nodes, and further ones as in the LP's tree, for which
	// searchNodesPerTreeNode count as one. Lanes wait for each other after searchLaneTurn nodes each.
	secondSearchLaneNodes, searchNodesPerTreeNode, searchLaneTurn = 200, 4, 24
	// It looks for a step in the costs only at this tree node, since most searches end sooner.
	stepSearchNodes = 3
	// Its smoothing starts at widthPerGap of a tree node's gap, but at no less than leastSearchWidth.
	widthPerGap, leastSearchWidth = 0.05, 0.008
	// Its sweeps work on margins below searchFocus.
	searchFocus = 0.3
	// Branching prefers a node whose best label leads by little, with this weight.
	marginWeight = 0.125
	// Before the first LP it solves up to usualSearchTurn tree nodes, or more with over usualLabels labels. It gets no
	// turn if searchTurnWork does not pay for shortestSearchTurn of them.
	usualSearchTurn, usualLabels       = 640.0, 5
	searchTurnWork, shortestSearchTurn = 300_000_000, 200
	// Past fullTurnNodes nodes, the turn halves with every halvingNodes more, or denseHalvingNodes in a dense model.
	fullTurnNodes, halvingNodes, denseHalvingNodes = 30, 10.0, 40.0
	// After that, the tree solves treeTurns nodes for every such turn of the search, or for every leaderTurns of them
	// while the search has the better bound. The turns grow by 1/turnGrowth, so that lanes seldom wait.
	treeTurns, leaderTurns, turnGrowth = 2, 3, 4
	// lastSearchWork limits the search that ends a solve with no LP.
	lastSearchWork = 100_000_000
)

// The sweeps at each tree node of the search, where firstWidth only caps the width, and at a root that was never annealed.
var (
	searchSchedule     = schedule{firstWidth: 0.03, cooling: 0.72, stride: 1.55, sweeps: 8}
	coldSearchSchedule = schedule{firstWidth: 0.3, cooling: 0.5, stride: 1.3, sweeps: 6}
)

// Branch, cut and price. BenchmarkHard and BenchmarkDense set these.
const (
	// The first LP has the columns whose reduced cost is below the width, or below firstColumnFloor.
	firstColumnFloor = 0.03
	// Regions and mutations are searched after firstTreeNodes tree nodes, and each time the tree has grown by effortGrowth.
	firstTreeNodes, effortGrowth = 8, 4
	// A round of cuts stalls if it closes less than stallShare of the gap. Below the root there are nodeCutRounds.
	stallShare, nodeCutRounds = 0.02, 1
	// The doubt is local if under localDoubt of the nodes are fractional.
	localDoubt = 0.5
	// A round adds at most leastCuts cuts of each kind, and one more for every nodesPerCut nodes.
	leastCuts, nodesPerCut = 20, 4
	// Pricing pauses once the bound is within pricingSlack of the open gap from the LP's value, to share a solve with cuts.
	pricingSlack = 0.05
	// A slack cut is dropped after cutPatience solves with no price.
	cutPatience = 3
	// A child is solved at once, here and in the search, if its bound lies within plungeShare of the open gap.
	plungeShare = 0.5
	// A count is branched on if it is leastCountFraction from whole, and both sides close leastCountRise of the gap.
	leastCountFraction, leastCountRise = 0.05, 0.1
	// A second lane opens after secondLaneNodes tree nodes. Lanes wait for each other after laneTurn nodes each: longer
	// turns wait less, but stray further from the best bound.
	secondLaneNodes, laneTurn = 12, 6
	// Further lanes open in pairs, up to mostLanes, when the tree has laneNodes times the square of their number.
	laneNodes, mostLanes = 500, 16
	// After toleratedFailures failed LP solves in a lane, the backend's error is returned.
	toleratedFailures = 20
	// treeNodeBytes is about the memory that a solved node leaves behind, apart from its bans.
	treeNodeBytes = 300
)

// The cutting at the root, where the doubt is wide and where it is local.
var (
	wideCutEffort  = cutEffort{rounds: 30, stalls: 4}
	localCutEffort = cutEffort{rounds: 60, stalls: 10, rank: 5}
)

// laneThreshold returns the number of solved nodes from which a tree with the given lanes gets one more.
func laneThreshold(lanes int) int {
	switch {
	case lanes == 1:
		return secondLaneNodes
	case lanes >= mostLanes:
		return math.MaxInt
	}
	even := lanes - lanes%2
	return laneNodes * even * even
}

// The core. BenchmarkTracking and BenchmarkSparse set these.
const (
	// Only a component of at least coreNodes nodes, with at most coreEdgesPerNode edges for each, has a small core.
	coreNodes, coreEdgesPerNode = 250, 32
	// With less than smallDoubt of the nodes in focus after the quick schedule, the slow one would not repay its time.
	// With more than wideDoubt, the core will be the whole component.
	smallDoubt, wideDoubt = 0.3, 0.85
	// From thoroughNodes nodes on, a gap of over thoroughGap for each node after the quick schedule calls for the thorough one.
	thoroughNodes, thoroughGap = 4000, 0.005
	// Costs within coreTie of each other are ties, which the incumbent breaks.
	coreTie = 1e-9
	// A piece takes in every node bound to it by a margin below tiedWidths widths. At each conflict it also takes
	// firstGrowth nodes, and growthPerRound more with each round. Faster growth needs fewer rounds, of larger pieces.
	tiedWidths                  = 2.0
	firstGrowth, growthPerRound = 6, 4
	// A piece also grows by growthShare of its size, but by at most mostGrowth nodes at one conflict.
	growthShare, mostGrowth = 0.1, 100
	// If a conflict can place no more of its growth, and over leastBorderGrowth nodes are left, they go to the border nearby.
	leastBorderGrowth = 20
	// A cluster has at most 1/clusterShare of the nodes of a tile.
	clusterShare = 3
	// A piece of over firstTileNodes nodes is cut into tiles. When the tiles have merged again, that size grows by tileGrowth.
	// Larger tiles lose less at their borders, but the LP's time grows faster than they do.
	firstTileNodes, tileGrowth = 1500, 2
	// A piece first gets firstEffort tree nodes, and a tile tileEffort.
	firstEffort, tileEffort = 30, 1
	// Pieces together may leave pieceToleranceShare of the tolerance.
	pieceToleranceShare = 0.35
	// A piece of up to pieceSearchNodes nodes first gets pieceSearchLimit tree nodes of the search, which needs no LP.
	pieceSearchNodes, pieceSearchLimit = 40, 10
	// If the first pieces hold over 1/wideCoreShare of the nodes, the whole component is cut into tiles.
	wideCoreShare = 3
	// From leastTiledNodes nodes on, there are then at least leastTiles. They find most cuts sooner than the whole LP would.
	leastTiledNodes, leastTiles = 1200, 4
	// The pieces' answers are repaired with regions of up to lastRepairRegion nodes.
	lastRepairRegion = 64
)

// Min-marginals. BenchmarkMinMarginals sets these.
const (
	// Regions serve a model of over wholeMarginNodes nodes, and one of over sparseMarginNodes that has at most
	// sparseMarginLinks edges and terms for each. In any other, a decision's effect soon reaches most nodes.
	wholeMarginNodes, sparseMarginNodes, sparseMarginLinks = 512, 24, 12
	// An imposed label moves the multipliers far, so its search takes the contrast to be this many times the model's.
	imposedContrast = 3.0
	// Before its LP, a region of n nodes gets regionSearchWork/n tree nodes of the search.
	regionSearchWork = 240
)

var (
	// tinyMarginSchedule finds the dual from which the searches of a tiny model start.
	tinyMarginSchedule = schedule{firstWidth: 0.4, cooling: 0.4, stride: 1.5, focusWidths: 2, stages: 3, sweeps: 3}
	// regionTreeNodes has the nodes of a region's tree for a brief and for a moderate effort.
	regionTreeNodes = [...]int{3, 30}
)
