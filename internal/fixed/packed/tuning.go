package packed

import "time"

// Judge a change to these by BenchmarkSweep and the images of docs/fixed-graphs.md.

// Suits. Below these sizes the general form takes a few milliseconds, and its presolve gains more than packing would.
const (
	leastMessageEntries, leastPairsPerNode = 1 << 16, 1.2
	// At most one in leastSparsity of all ordered pairs of nodes is joined.
	leastSparsity = 16
	// Padding may multiply the labels by mostPadding.
	mostPadding = 3
	// The dense kernel gets through about so many entries of a table, with those that it skips, in a unit of work.
	denseEntriesPerWork = 32
)

// The schedule.
const (
	// A strip has about nodesPerLevel nodes on each level. More make longer batches, and leave fewer strips for the cores.
	nodesPerLevel, smallestStrip, largestStrip = 16, 1 << 10, 1 << 18
	// batchEntries limits the rows of a batch's links, which should stay in the first-level cache.
	batchEntries = 1 << 12
	// The nodes are ordered anew if more than this share has no earlier neighbour.
	mostSourceShare = 0.02

	// A strip tells its progress after so many batches, and one that has to wait lets the others get leadLevels ahead.
	// Both spare the cores the exchange of cache lines, and keep them idle for longer at the start of a pass.
	batchesPerReport, leadLevels = 8, 8
	// A core that waits looks mostSpins times, and then sleeps between looks.
	mostSpins, pause = 2000, 50 * time.Microsecond
)

// Precision.
const (
	// A pair costs at most ceilingRatio times the typical range of costs at sampleSize pairs. A higher ceiling makes
	// forbidden entries more forbidding, and the unit coarser.
	ceilingRatio, sampleSize = 256, 1000
	// MostRoundingGap is a relative gap that the rounding of the costs to units may account for.
	MostRoundingGap = 1e-4
	smallestUnit    = 0x1p-1000
)

const (
	// Up to these reaches, the band kernels are faster than the lower envelope of parabolas.
	widestVectorBand, widestPortableBand = 64, 16
	// Extending a band by its linear tail takes as long as reading so many more distances.
	distancesPerExtension = 2
)

// Work charges, in about nanoseconds. A block is a vector of lanes costs.
const (
	workToPackPair, workToPackEntry                  = 10, 10
	workToLoadPair                                   = 30
	workPerLink, workPerBlock, workPerQuadraticBlock = 2, 1, 15
)
