package exact

import (
	"math"

	"mrfopt/internal/margin"
)

// This file has every setting of the solver, with the benchmark by which to judge a change. "UAI" is
// scripts/bench-uai.sh, and the other names are those of BenchmarkFamilies.

// allEngines get their first turns in the order of their shares. A larger share speeds up the families on which the
// engine wins, which docs/fixed-graphs.md lists, and slows all others. Judge by UAI and on all families.
var allEngines = []engineKind{
	{name: "buckets", share: 6, optimism: 1, findsFirst: true, companion: "hbfs", create: func() searchEngine { return new(bucketEngine) }},
	{name: bpName, share: 5, outer: true, create: func() searchEngine { return new(beliefPropagation) }},
	{name: ascentName, share: 1, create: func() searchEngine { return ascent{} }},
	{name: "branching", share: 0.7, optimism: 0.5, create: func() searchEngine { return new(branching) }},
	{name: "core", share: 3, outer: true, create: func() searchEngine { return &core{regionBound{bound: -inf}} }},
	{name: "lns", share: 1, outer: true, create: func() searchEngine { return new(lns) }},
	{name: "recombine", share: 1, outer: true, create: func() searchEngine { return new(recombination) }},
	{name: "hbfs", share: 1, optimism: 0.5, findsFirst: true, create: func() searchEngine { return new(hbfs) }},
	{name: "tiles", share: 1, outer: true, create: func() searchEngine { return &tiles{regionBound: regionBound{bound: -inf}} }},
	{name: "walk", share: 20, outer: true, findsFirst: true, create: func() searchEngine { return &feasibility{newSearch: newWalk} }},
	{name: "cdcl", share: 20, outer: true, findsFirst: true, create: func() searchEngine { return &feasibility{newSearch: newCDCL} }},
}

// The portfolio. Short turns find the right engine sooner, and long ones waste less on starting. Judge by UAI.
const (
	shortestTurn       = 100_000
	sweepsPerFirstTurn = 4             // the work expected of a first turn
	longestTurn        = 200_000_000   // for engines that can pause, so that progress is reported
	longestSATTurn     = 2_000_000_000 // longer, since clause learning restarts in each turn
	checkpointGrowth   = 2.5           // the growth of an engine's work over which its trend is measured
	favouriteBoost     = 4             // multiplies the share of the engine with the best forecast
	favouriteLag       = 2             // an engine whose own gap is this many times the subproblem's is no favourite

	// Once the patience is spent, an engine keeps only hopelessShare of its share if its own gap is hopelessLag times the
	// subproblem's, and its forecast lies more than hopelessDoublings of its work ahead.
	leastPatience, patiencePerLink                = 50_000_000, 10_000
	hopelessLag, hopelessDoublings, hopelessShare = 4, 30, 0.25

	// A host gets a companion after a turn of leastHostWork. That then works for companionGrowth times the turn.
	leastHostWork, companionGrowth = 50_000_000, 3

	// Priorities. If none is above stalledPriority, the solve gives up.
	idlePriority, stalledPriority, waitingPriority, gainingPriority = 0.1, 0.4, 0.5, 3
)

// Memory, as shares of the limit. They leave room for the model and for the garbage collector.
const (
	engineMemory     = 1.0 / 8  // for one engine; also for the tables of the mini-buckets
	allEnginesMemory = 1.0 / 4  // for what the engines of all components hold between turns
	pieceMemory      = 1.0 / 4  // for the models of the open pieces of a large model
	cacheMemory      = 1.0 / 32 // for the cache of the AND/OR search
	bestFirstMemory  = 1.0 / 32 // for open branches, beyond which searches go depth first
	leastRoom        = 1 << 20  // the bytes of any share, however low the limit

	// Of a higher limit, the engines use only this much until their work is in proportion. Larger tables gain nothing in a
	// short solve, whose course then does not depend on the machine.
	firstSearchMemory, workPerSearchByte = 4 << 30, 16

	bytesPerModel, bytesPerNode, bytesPerTerm = 1000, 100, 200
	bytesPerPieceNode                         = 2000      // expected of a piece whose labels are not yet chosen
	bytesPerBranch                            = 300       // an open branch of hbfs, with its decisions
	trailedCopies                             = 8         // how often a dive of hbfs saves the whole network
	expectedDepth                             = 200       // the models that branching must have room for
	mostPooledWork                            = 1_000_000 // the work of a solve whose storage is kept; judge by BenchmarkTiny
)

// Rounding, as shares of an energy's size. Smaller ones prove more digits, and search more ties.
const (
	tieShare            = 1e-12      // differences below it are ties
	leastMagnitudeShare = 1e-3       // of the energy itself, so that a tie is never below its rounding
	harmlessShare       = 1e-9       // errors below it do not matter
	largestSlopShare    = 1e-7       // a cost step that is less sure is not used for the cutoff
	multiplierError     = 1e-15      // as a share of the largest multiplier
	restartGain         = 100        // the factor by which a restart must lower the rounding error
	workAfterProof      = 50_000_000 // spent on closing a gap that is already within the tolerance
	costStepAfter       = 5000       // the work for each term after which a cost step is looked for; judge by maxcsp
)

// Presolve. Eliminating more leaves fewer nodes, but larger tables. Judge by UAI and potts.
const (
	largestExpandedPotts = 64      // the entries up to which a Pⁿ Potts cost becomes one table
	mostPottsLabels      = 1024    // its auxiliary tables grow with the square of this
	mostCopiedEntries    = 1 << 22 // of shared tables, to drop pruned labels
	largestConstantTable = 2048    // the entries up to which a table is dropped if they are all equal
	mostSearchedDegree   = 256     // the terms at a node that are searched for nested scopes
	presolveAgainShare   = 0.6     // the share of the entries left below which a model is presolved again
	largestBlock         = 512     // the entries that the combiner sums at once, which stay in the first-level cache

	// An elimination may visit this many entries for each that it replaces, or else freeVisits.
	visitsPerReplacedEntry, freeVisits = 4, 1024
)

// eliminationRules take leaves first, so that a tree is solved from its leaves.
var eliminationRules = []eliminationRule{{1, 1, 0}, {12, 0.5, 0}, {12, 1, 32}}

// firstAscents end the first ascent after mostSweeps, or when a sweep closes less than leastGain of the gap. More sweeps
// give the engines a better dual, and delay them. Judge by UAI and potts.
var firstAscents = [...]struct {
	mostSweeps int
	leastGain  float64
}{everyEngine: {64, 0.01}, innerEngines: {30, 0.03}, branchingOnly: {20, 0.1}}

const (
	mostSweepsWithoutAnswer = 8    // after which the engines look for one; judge by colouring
	plainSweeps             = 4    // before momentum, which doubles the memory of the multipliers
	ascentGain              = 0.01 // the share of the gap that a turn must close to count as gaining
)

// The bucket engine. Its work goes to orders, tables and search. Judge by UAI's pedigrees and grids, and on glass.
const (
	mostOrderedNodes                  = 1 << 14 // an order takes a bit for each two nodes
	firstBucketWork, bucketWorkGrowth = 1000, 4 // the first budget for each link, and its growth in each turn
	mostBucketWork                    = 1e15

	// As multiples of the budget: the work for orders and for search, and the most visits of exact elimination.
	orderingShare, searchShare, eliminationShare = 0.15, 2, 0.7

	// A model is wide and dense beyond the first two, and the engine then has this priority.
	hopelessVisits, denseLinksPerNode, densePriority = 1e18, 12, 0.1

	mostOrders            = 2000
	visitsPerOrderingWork = 20  // ordering stops once it has cost this fraction of an elimination
	levelOrderPeriod      = 8   // the min-fill orders for each level order
	mostFillDegree        = 100 // beyond it, min-fill just sorts by degree

	// Backward passes start in this turn, and go on while each closes leastPassGain of the gap.
	firstTurnWithPasses, mostPasses, leastPassGain = 3, 12, 0.3

	incumbentShare = 0.75     // the part of the search that looks for a better incumbent, and so may end in a proof
	firstRiseShare = 1.0 / 16 // the part of the gap that the first deepening tries to close
	// Each deepening should take between these multiples of the work of the last, and not a negligible share of all.
	leastDeepening, mostDeepening, negligibleSearch = 2, 8, 0.01
)

// minFillNoise is tried in turn. More noise finds more varied orders, which are worse on average.
var minFillNoise = [...]float64{0, 0.1, 0.2, 0.3}

// The tree searches. Stronger bounds and more best-first steps make smaller trees of costlier nodes. Judge by random,
// maxcsp and noisyor.
const (
	manyLabels     = 10   // above it, a branch takes half of a node's labels and not one
	divesPerTurn   = 4    // the best-first steps in a turn of branching
	divePerReplay  = 10   // the least ratio of a dive's work to that of replaying its branch
	longestOverrun = 3    // the multiple of its work by which a dive may run on
	epsilonShare   = 1e-3 // the least cost that is moved, as a share of the gap
	movesPerNode   = 50   // limits one propagation
)

// Regions and windows. Larger ones gain more, and take exponentially longer. Judge by potts and glass.
const (
	coreDiffusions   = 2
	largestCoreShare = 0.6

	fewestTiledNodes, smallestTile, tileGrowth = 5000, 100, 3

	smallestWindow, largestWindowShare = 8, 0.7
	mostWindowGrowth, windowShrinkage  = 0.2, 0.7
	windowWorkPerTerm                  = 10_000 // after which a window is given up
	lnsPriority                        = 2.0    // falls with each turn that gains nothing
)

// The opening. Judge by BenchmarkTiny, UAI and the images of docs/fixed-graphs.md.
const (
	// A model of at most so many terms goes straight to presolve.
	leastOpeningTerms = 200
	// Round trips of general TRW-S go on while each closes this share of the gap.
	leastOpeningGain = 0.5
	// An incumbent with this relative gap is poor, as decodings are where few nodes have unary costs.
	poorGap = 0.5
	// The descent's share of all work is the relative gap, up to this. More gives answers sooner, and bounds later.
	largestDescentShare = 0.8
)

// Large models of pairs. Judge by the images of docs/fixed-graphs.md.
const (
	// Decodings, each of which costs about two sweeps, come so often while the sweeps double, and at least this often.
	decodingsPerDoubling, longestDecodingInterval = 3, 24
	// The ascent has stalled when the last quarter of its sweeps has closed less than leastLargeGain of the gap.
	leastLargeSweeps, leastLargeGain = 16, 0.02
	// After so many sweeps with only forbidden decodings, the search of the whole model takes over.
	mostLargeSweepsWithoutAnswer = 32
	// With factors, the pairs alone get so many sweeps.
	sweepsWithoutFactors = 2
	// A gap of this share of the tolerance ends the search. The rounding of packed costs alone can leave half of it.
	largeProofShare = 0.9
	// Below this relative gap, a cost step may finish the proof.
	nearlyProved = 1e-4

	// Graph cuts start at this sweep, and get cutShare of all work. One turn may take longestCutShare of the work so far.
	firstCutSweep, cutShare, longestCutShare = 32, 0.2, 0.5
	// They start at firstEarlyCutSweep while the relative gap is above earlyCutGap, and sweeps gain only earlyCutGain of it.
	firstEarlyCutSweep, earlyCutGap, earlyCutGain = 8, 0.05, 0.15
	// Where moves do not suit, belief propagation starts likewise, at firstBPSweep and above leastBPGap.
	firstBPSweep, leastBPGap, mostBPTrips = 4, 0.005, 8
	// If a gap is asked for, a binary submodular model gets so many sweeps before its cut, unless the first decoding is poor.
	sweepsBeforeCut = 8
	// The labels that may spread, for each node. More find better moves in larger graphs.
	firstCandidates, candidatesGrowth = 0.25, 2
)

// Pieces. Wider margins and faster growth need fewer rounds, of harder pieces. Judge by the same images.
const (
	firstMarginShare, marginGrowth, growthRadius = 0.5, 2, 2
	// The doubts outside the region may sum to ignoredShare of the gap.
	ignoredShare = 0.1
	// A piece grows when solving it could close less than looseShare of its gap.
	looseShare = 0.3
	// leastLikelyLabels is expected at a node of a piece whose labels are not yet chosen.
	leastLikelyLabels         = 3
	roundGrowth, longestRound = 1.5, 4 * longestTurn
)

// Forks. More at once use more cores, and each gets less memory. Judge by copies and glass.
const (
	forksAtOnce = 8
	// Components get forks if they have leastForkedTerms together, and none has more than largestForkedShare of them.
	leastForkedTerms, largestForkedShare = 1000, 0.7
	// shortestForkTurn pays for starting the cores, and is also the least budget for which windows and tables use them.
	shortestForkTurn                             = 1_000_000
	windowsAtOnce, ordersAtOnce, leastTableParts = 4, 4, 16
)

// Recombination. More parents and sweeps make better children of more work. Judge by glass and the grids of UAI 2022.
const (
	parentsPerChild, annealingSweeps = 4, 40
	firstTemperature                 = 0.5 // as a share of what it costs to change one label
	// The work for each link: the least budget of a turn, and the most for a child.
	leastBreedingWork, childWorkPerLink = 10_000, 5000
	// The priority falls with each turn that gains nothing, and is only modestShare of this while a search may end soon.
	recombinationPriority, modestShare = 32, 0.08
)

// The engine bp ends after mostBPFailures sweeps in a row without a gain, or once a decoding misses the incumbent by
// mostBPExcess times the gap, as one does that breaks a constraint. Judge by random and glass, and by UAI.
const mostBPFailures, mostBPExcess = 8, 4

// Penalties are at least penaltyRatio times the other costs paid, and at most largestPenaltyShare of the nodes and terms
// pay one. A looser test helps more models, and wastes a search on the others. Judge by colouring and maxcsp.
const penaltyRatio, largestPenaltyShare = 32, 0.25

// Work charges, in about nanoseconds. They set the engines' shares of the time, and how often the
// clock is read. An entry of a table in an inner loop costs 1.
const (
	workPerLabel       = 2   // a label, or another item of a short list
	workPerBucketEntry = 3   // an entry of a mini-bucket, with all its tables
	workPerEntry       = 4   // an entry that takes arithmetic on its index
	workPerScan        = 5   // a link in a pass over the whole model
	workPerVisit       = 10  // a node, or a move of costs
	workPerLink        = 20  // a link whose term is read
	workPerMovedTerm   = 60  // a node or pair in an expansion move
	workPerLookup      = 40  // an access that is likely to miss the processor's cache
	workPerBucketTable = 50  // a table that is matched with a mini-bucket or a node
	workPerTerm        = 60  // a term that is copied
	workPerAllocation  = 100 // a node or term for which memory is allocated
	workPerBucket      = 300 // the set-up of a bucket or of a table in it

	entriesClearedPerWork = 4
)

// Min-marginals. Judge by BenchmarkMinMarginals of the root package, and on UAI.
const (
	// For each label, elimination may visit leastVisitsPerLabel entries, which is about what its regions would cost. On a
	// hard model it may visit visitsPerSolveWork times the work that the optimum took beyond easyWorkPerTerm.
	leastVisitsPerLabel, visitsPerSolveWork, easyWorkPerTerm = 1000, 0.008, 2000
	treeMemory                                               = 1.0 / 2 // of the limit, for its tables
	// Orders are given up when they miss by hopelessFactor: after one min-fill order, or none beyond mostHopefulNodes.
	hopelessFactor, mostHopefulNodes = 1e4, 3000

	// TRW-S prices the borders until two sweeps close less than leastPricingGain of the gap.
	mostPricingSweeps, leastPricingGain, pricingDiffusions = 200, 0.01, 4
)

// regionWork is the work that a region gets for each effort.
var regionWork = [...]int64{margin.Brief: 1_000_000, margin.Moderate: 30_000_000, margin.Full: math.MaxInt64}
