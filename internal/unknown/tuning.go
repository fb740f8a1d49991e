package unknown

import (
	"math"

	"mrfopt/internal/engine"
	"mrfopt/internal/engine/tune"
)

// The engines, by their names in the log.
const (
	assignmentEngine  engine.Name = "assignment"
	presolveEngine    engine.Name = "presolve"
	matchingEngine    engine.Name = "matching"
	greedyEngine      engine.Name = "greedy"
	ascentEngine      engine.Name = "ascent"
	roundingEngine    engine.Name = "rounding"
	feasibilityEngine engine.Name = "feasibility"
	sweepSearchEngine engine.Name = "sweep-search"
	longAscentEngine  engine.Name = "long-ascent"
	coreEngine        engine.Name = "core"
	lpSearchEngine    engine.Name = "lp-search"
	relinkingEngine   engine.Name = "relinking"
	propagationEngine engine.Name = "bp"
	regionEngine      engine.Name = "regions"
	mutationEngine    engine.Name = "mutation"
	relaxationEngine  engine.Name = "star-lp"
)

// No parameter below affects the validity of a bound. Widths are shares of the scale of the costs, and work is counted as
// star.Dual counts it.

func tuned[T int | int64 | float64](name string, usual T) T {
	return tune.Value("unknown."+name, usual)
}

// The kinds of component, for plan.go.
var (
	// Up to tinyNodes, the sweep search starts with no annealing.
	tinyNodes = tuned("tinyNodes", 12)
	// Up to smallNodes, or twice that if it is dense, the sweep search can beat the LP, unless a sweep takes over smallSweepWork.
	smallNodes, smallSweepWork = tuned("smallNodes", 55), tuned("smallSweepWork", 1_500_000)
	// A model of n nodes is dense from n²/denseShare edges on.
	denseShare = tuned("denseShare", 5)
	// Only a component of at least coreNodes nodes, with at most coreEdgesPerNode edges for each, has a small core.
	coreNodes, coreEdgesPerNode = tuned("coreNodes", 250), tuned("coreEdgesPerNode", 32)
	// From largeLabels labels in all, the ascent takes so long that answers are made on the way, with all the workers.
	largeLabels = tuned("largeLabels", 20_000)
)

// The division of work.
var (
	// shortestTurn is about the work of a few sweeps on a small model.
	shortestTurn = tuned("shortestTurn", int64(20_000))
	// While others wait, a component first gets workPerNode, and effortGrowth times more in each round. So does a piece its nodes.
	workPerNode, effortGrowth = tuned("workPerNode", int64(200_000)), tuned("effortGrowth", 4)
	// A heuristic has its usual share at a gap of usualGap for each node.
	usualGap = tuned("usualGap", 0.02)
	// Its pass is idle if it closes less than idleShare of the gap. With no search running, patience idle passes end it.
	idleShare, patience = tuned("idleShare", 0.005), tuned("patience", 3)
	// The long annealing takes about passSweeps sweeps. A pass of regions takes regionWork for each node.
	passSweeps, regionWork = tuned("passSweeps", 60), tuned("regionWork", int64(6000))
	// With no LP, the sweep search gives up after hopelessWork, unless a proof is asked for.
	hopelessWork = tuned("hopelessWork", int64(400_000_000))
)

// Block ascent.
var (
	// The short schedule gives the first bound, and the long one comes near the star LP's optimum.
	// The brief one stands for the first where the sweep search comes next, since that goes on with the ascent.
	shortSchedule = schedule{firstWidth: 0.4, lastWidth: 0.02, cooling: 0.6, sweeps: 4, stride: 1.5, roundEvery: math.MaxInt}.tuned("short")
	longSchedule  = schedule{firstWidth: 0.03, lastWidth: 0.0008, cooling: 0.7, sweeps: 10, stride: 1.8}.tuned("long")
	briefSchedule = schedule{firstWidth: 0.2, lastWidth: 0.025, cooling: 0.35, sweeps: 6, stride: 1.5, roundEvery: math.MaxInt}.tuned("brief")
	// The sweeps at a node of the sweep search, which start between the two widths, and at a root that was never annealed.
	nodeSchedule = schedule{firstWidth: 0.03, lastWidth: 0.008, cooling: 0.72, sweeps: 8, stride: 1.55}.tuned("node")
	coldSchedule = schedule{firstWidth: 0.3, cooling: 0.5, sweeps: 6, stride: 1.3}.tuned("cold")

	// With at most edgesPerColumn edges for each first column, every edge starts active.
	edgesPerColumn = tuned("edgesPerColumn", 3)
	// A choice is ambiguous if its margin is below two widths plus focusFloor. A narrower focus is faster, but blocks the ascent.
	focusFloor = tuned("focusFloor", 0.02)
	// With under fewAmbiguous of the nodes in focus, the long schedule would not repay its time. With under that share
	// out of focus, pricing all edges after each stage costs little more.
	fewAmbiguous = tuned("fewAmbiguous", 0.2)
	// On two-sided ports the long schedule starts at widthPerGap times the gap for each node, if that is wider.
	widthPerGap = tuned("widthPerGap", 5.0)
	// A model whose full sweep takes over slabWork is swept in slabs, whose focus takes about 400 MB.
	slabWork = tuned("slabWork", 40_000_000)
	// A gap of at most fewSteps steps of the costs gets as many more roundings.
	fewSteps = tuned("fewSteps", 8)
)

// Heuristics.
var (
	// Regions grow from firstRegion free nodes to smallNodes. Larger ones find more, at a cost that grows fast.
	firstRegion = tuned("firstRegion", 16)
	// regionBatch regions are solved side by side. It is fixed, so that results do not depend on the workers.
	regionBatch = tuned("regionBatch", 32)
	// Belief propagation starts with firstSweeps sweeps. Over one run, it adds reinforcement/2 times the beliefs to the costs.
	firstSweeps, reinforcement = tuned("firstSweeps", 20), tuned("reinforcement", 1.5)
	// A search that only seeks an answer, or that is likely to end at once, gets briefNodes tree nodes.
	briefNodes = tuned("briefNodes", 30)
)

// Branch and bound.
var (
	// A child is solved at once if its bound lies within plungeShare of the open gap.
	plungeShare = tuned("plungeShare", 0.5)
	// From mostOpenNodes on, a tree goes depth first.
	mostOpenNodes = tuned("mostOpenNodes", 16_000)
	// The nodes that an explorer solves in a round. From two explorers on, k of them double after turnsPerExplorer·k² turns.
	sweepTurn, lpTurn, turnsPerExplorer = tuned("sweepTurn", 24), tuned("lpTurn", 6), tuned("turnsPerExplorer", 80)
	// The sweeps at a node start at nodeWidthPerGap of its gap, and work on margins below nodeFocus.
	nodeWidthPerGap, nodeFocus = tuned("nodeWidthPerGap", 0.05), tuned("nodeFocus", 0.3)
	// The sweep search prefers to branch on a node whose best label leads by little, with this weight.
	marginWeight = tuned("marginWeight", 0.125)
)

// Cutting and pricing.
var (
	// The cutting at the root, where most nodes are fractional and where few are.
	wideCutEffort  = cutEffort{rounds: 30, stalls: 4}
	localCutEffort = cutEffort{rounds: 60, stalls: 10, rank: 5}
	// A round stalls if it closes less than stallShare of the gap. Pricing pauses that near to the LP's value, to share a solve with cuts.
	stallShare = tuned("stallShare", 0.02)
	// A round adds at most leastCuts cuts of each kind, and one more for every nodesPerCut nodes.
	leastCuts, nodesPerCut = tuned("leastCuts", 20), tuned("nodesPerCut", 4)
	// A count is branched on if both sides close leastCountRise of the gap.
	leastCountRise = tuned("leastCountRise", 0.1)
	// After toleratedFailures failed solves of one LP, the backend's error is returned.
	toleratedFailures = tuned("toleratedFailures", 20)
)

// The core.
var (
	// Costs within coreTie of each other are ties, which the incumbent breaks.
	coreTie = tuned("coreTie", 1e-9)
	// At each conflict a piece takes in growthPerRound more nodes with each round. Faster growth needs fewer rounds, of larger pieces.
	growthPerRound = tuned("growthPerRound", 4)
	// It also grows by growthShare of its size, but by at most mostGrowth nodes at one conflict.
	growthShare, mostGrowth = tuned("growthShare", 0.1), tuned("mostGrowth", 100)
	// A piece of over firstTileNodes nodes is cut into tiles, whose size doubles when they have merged again.
	// Larger tiles lose less at their borders, but the LP's time grows faster than they do.
	firstTileNodes = tuned("firstTileNodes", 1500)
)

// Min-marginals.
var (
	// Regions serve a model of over wholeMarginNodes nodes, and one that is not tiny and has at most sparseMarginLinks
	// edges and terms for each node. In any other, a decision's effect soon reaches most nodes.
	wholeMarginNodes, sparseMarginLinks = tuned("wholeMarginNodes", 512), tuned("sparseMarginLinks", 12)
	// An imposed label moves the multipliers far, so its search takes the scale to be this many times the model's.
	imposedScale = tuned("imposedScale", 3.0)
	// A brief query on a whole component gets briefQueryWork.
	briefQueryWork = tuned("briefQueryWork", int64(3_000_000))
)
