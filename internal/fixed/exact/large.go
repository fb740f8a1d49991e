package exact

import (
	"slices"

	"mrfopt/internal/engine/tune"
	"mrfopt/internal/fixed"
	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/packed"
	"mrfopt/mrf"
)

var (
	// Graph cuts start at firstCutSweep, and get cutShare of all work. Sweeps get half as many before they can stall.
	firstCutSweep = tune.Value("fixed.firstCutSweep", 32)
	cutShare      = tune.Value("fixed.cutShare", 0.2)
	// firstCandidates is the labels that may spread, for each node. More find better moves in larger graphs.
	firstCandidates = tune.Value("fixed.firstCandidates", 0.25)
)

// largeSearch is the first stage on a large model of pairs, such as an image. It needs no presolve and little memory, so
// good answers come at once. Packed TRW-S raises the bound, and graph cuts improve its labellings. Once it stalls, the
// pieces that it leaves ambiguous go to the other engines, for as long as they raise the bound faster.
type largeSearch struct {
	*root
	dual *packed.Dual
	// history has the sweeps' best bound after each, and sweepRate is its rise for each unit of work in their last quarter.
	history   []float64
	sweepRate float64
	// These are the work of all sweeps, of all graph cuts, and of the present pieces.
	sweepWork, cutWork, pieceWork int64
	// candidatesPerNode limits the next graph cuts.
	candidatesPerNode float64
}

// solveLarge works on a problem that suits the packed form, until the solve is over or another search is the better one.
func (r *root) solveLarge(submodular bool) {
	s, l := r.solver, &largeSearch{root: r, candidatesPerNode: firstCandidates}
	sweepBytes, pointBytes := packed.Bytes(r.problem)
	sweepBytes += expansion.Bytes(r.problem)
	if !r.fits(sweepBytes) {
		return
	}
	r.turn("pack", func() { l.dual = packed.New(r.problem, &s.meter, s.options.Workers) })
	switch {
	case l.dual == nil:
	case submodular: // A few sweeps reach most gaps that are asked for sooner than the cut proves the optimum.
		r.sweepAndDecode(l.dual, 1, 0)
		if r.relativeGap() < poorGap {
			r.sweepAndDecode(l.dual, fixed.PlainSweeps-1, 0)
		}
	default:
		l.alternate(sweepBytes + pointBytes)
	}
}

// alternate gives the work to the sweeps or to the pieces, whichever raises the bound faster. A stall alone does not show
// that sweeps are done: it is measured against the gap, and decodings can be poor until just before the bound converges.
// Pieces start slowly, so they are judged only once they have had as much work as the sweeps. They start anew when the
// sweeps have passed them. The search of the whole model, if that must follow, gets their multipliers.
func (l *largeSearch) alternate(bytes int64) {
	var pieces *pieceSearch
	var point *packed.Point
	s, pieceRate := l.solver, inf
	for more := true; more; {
		l.ascend(pieceRate)
		if l.over() || l.best.incumbent == nil || !l.fits(bytes) {
			return
		}
		if pieces == nil || l.swept() > pieces.lower {
			pieces, point, l.pieceWork = nil, nil, 0 // frees the old ones first
			l.turn(piecesName, func() { point, pieces = l.newPieces() })
		}
		for leading := true; leading && more; leading = l.pieceWork < l.sweepWork || pieceRate >= l.sweepRate {
			if l.over() {
				return
			}
			l.pieceWork += l.turn(piecesName, func() {
				more = pieces.round(l.best.upper, min(l.pieceWork/2, longestTurn), 1)
				l.offer(pieces.labels)
				l.raise(pieces.lower, 0)
			})
			pieceRate = max(pieces.lower-l.swept(), 0) / float64(l.pieceWork)
			l.descend()
		}
	}
	l.dual = nil
	tooRough := multiplierError*point.LargestMultiplier() > s.tolerance // They may carry the rounding of huge costs.
	if !l.over() && l.fits(wholeModelBytes(l.problem)) && !tooRough {
		nodes := make([]int, len(l.problem.Unary))
		for i := range nodes {
			nodes[i] = i
		}
		l.model = pieces.parts.around(nodes).model
	}
}

// newPieces returns nil if the meter stops.
func (l *largeSearch) newPieces() (*packed.Point, *pieceSearch) {
	s, point := l.solver, l.dual.Centre(l.cuts().Graph())
	if point == nil {
		return nil, nil
	}
	parts := newPartMaker(point, l.problem.Unary, &s.meter)
	return point, newPieceSearch(s, parts, point.Bound, slices.Clone(l.best.incumbent), wholeModelBytes(l.problem)/2)
}

// swept returns the best bound of the sweeps.
func (l *largeSearch) swept() float64 {
	if len(l.history) == 0 {
		return -inf
	}
	return l.history[len(l.history)-1]
}

// ascend sweeps until the bound stalls, and rises no faster than the pieces' rate. Graph cuts get a share of the work.
func (l *largeSearch) ascend(pieceRate float64) {
	resumed := len(l.history)
	for nextDecoding := 1; !l.over(); {
		l.sweepWork += l.turn(ascentName, func() { l.raise(l.dual.Ascend(), 0) })
		l.history = append(l.history, max(l.swept(), l.dual.Bound))
		sweeps, recent := len(l.history), len(l.history)/4
		if sweeps < nextDecoding || l.over() {
			continue
		}
		nextDecoding = sweeps + min(1+recent, firstCutSweep) // A decoding costs about two sweeps.
		var decoded []int
		l.turn(ascentName, func() {
			decoded = l.dual.Labelling()
			l.offer(decoded)
		})
		l.descend()
		// gain is the rise of the bound in the last quarter of the sweeps. A poor incumbent must not make it look small.
		gain, scale := l.swept()-l.history[sweeps-1-recent], min(l.gap(), l.swept()-l.history[0])
		l.sweepRate = gain / float64(max(recent, 1)) * float64(sweeps) / float64(l.sweepWork)
		stalled := 2*sweeps >= firstCutSweep && sweeps-recent >= resumed && gain <= 2*stallShare*scale
		cutsAreBehind := float64(l.cutWork) < cutShare*float64(l.solver.meter.Spent)
		switch {
		case l.over():
		case l.best.incumbent == nil:
			if sweeps >= firstCutSweep { // The engines must find one.
				return
			}
		case stalled && l.sweepRate <= pieceRate:
			if resumed == 0 || cutsAreBehind {
				l.cut(decoded)
				l.cut(nil)
			}
			return
		case sweeps >= firstCutSweep && gain < l.gap() && cutsAreBehind:
			l.cut(decoded)
		}
	}
}

// cut improves a decoding, or the incumbent if that is nil or forbidden, by expansion moves among the labels that the
// beliefs favour. The incumbent then takes over each part that is better. More labels get a chance while that is cheap.
func (l *largeSearch) cut(labels []int) {
	meter, incumbent := &l.solver.meter, l.best.incumbent
	energy, err := l.problem.Energy(mrf.Solution{Labels: labels})
	if err != nil || energy == inf {
		labels = incumbent
	}
	labels = slices.Clone(labels)
	before := meter.Spent
	spent := l.turn(expansion.Name, func() {
		l.cuts().Improve(labels, l.dual.Candidates(l.candidatesPerNode), meter.Spent+before/2)
		l.cuts().Fuse(labels, incumbent)
		l.offer(labels)
	})
	l.cutWork += spent
	if float64(spent) < cutShare*float64(before) {
		l.candidatesPerNode *= 2
	}
}
