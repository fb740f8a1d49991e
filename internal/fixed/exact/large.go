package exact

import (
	"slices"

	"mrfopt/internal/fixed/expansion"
	"mrfopt/internal/fixed/packed"
	"mrfopt/mrf"
)

// largeSearch is the first stage on a large model of pairs, such as an image. It needs no presolve and little memory, so
// good answers come at once. Packed TRW-S raises the bound, and graph cuts improve its labellings. Once it stalls, the
// pieces that it leaves in doubt go to the other engines, for as long as they raise the bound faster.
type largeSearch struct {
	*root
	dual *packed.Dual
	// history has the sweeps' best bound after each, and sweepRate is its rise for each unit of work in their last quarter.
	history   []float64
	sweepRate float64
	// sweepWork is the work of all sweeps.
	sweepWork int64
	// candidatesPerNode limits the next graph cuts, and cutWork is the work of all so far.
	candidatesPerNode float64
	cutWork           int64
	// mayPropagate says that belief propagation has not run yet, and may gain.
	mayPropagate bool
}

// pairsOf returns p without its factors.
func pairsOf(p *mrf.Problem) *mrf.Problem {
	return &mrf.Problem{Unary: p.Unary, Pairs: p.Pairs}
}

// meanLabels is rounded up.
func meanLabels(p *mrf.Problem) int {
	total := 0
	for _, costs := range p.Unary {
		total += len(costs)
	}
	return (total + len(p.Unary) - 1) / max(len(p.Unary), 1)
}

func hasManyPairs(p *mrf.Problem) bool {
	return len(p.Pairs) > len(p.Unary) && packed.Suits(pairsOf(p))
}

// solveLarge works on a problem that hasManyPairs, until the solve is over or another search is the better one.
func (r *root) solveLarge(submodular bool) {
	s, l := r.solver, &largeSearch{root: r, candidatesPerNode: firstCandidates, mayPropagate: !r.descent.allowed}
	sweepBytes, pointBytes := packed.Bytes(r.problem)
	sweepBytes += expansion.Bytes(r.problem)
	if !r.fits(sweepBytes) {
		return
	}
	r.turn("pack", func() { l.dual = packed.New(pairsOf(r.problem), &s.meter, s.options.Workers) })
	switch {
	case l.dual == nil:
	case len(r.problem.Factors) > 0:
		r.sweepAndDecode(l.dual, sweepsWithoutFactors, leastFactorCosts(r.problem), 0)
	case submodular:
		l.ascendBeforeCut()
	default:
		l.alternate(sweepBytes + pointBytes)
	}
}

// ascendBeforeCut makes a few sweeps, which reach most gaps that are asked for sooner than the cut proves the optimum.
func (l *largeSearch) ascendBeforeCut() {
	l.sweepAndDecode(l.dual, 1, 0, 0)
	if l.relativeGap() < poorGap {
		l.sweepAndDecode(l.dual, sweepsBeforeCut-1, 0, 0)
	}
}

// alternate gives the work to the sweeps or to the pieces, whichever raises the bound faster. A stall alone does not show
// that sweeps are done: it is measured against the gap, and decodings can be poor until just before the bound converges.
// Pieces start slowly, so they are judged only once they have had as much work as the sweeps. They start anew when the
// sweeps have passed them. The search of the whole model, if that must follow, gets their multipliers.
func (l *largeSearch) alternate(bytes int64) {
	var pieces *pieceSearch
	for more, pieceRate := true, inf; more; pieceRate = pieces.rate() {
		l.ascend(pieceRate)
		if l.over() || l.best.incumbent == nil || !l.fits(bytes) {
			return
		}
		if swept := l.history[len(l.history)-1]; pieces == nil || swept > pieces.lower {
			pieces = nil // frees the old ones first
			l.turn(piecesName, func() { pieces = newPieceSearch(l.root, l.dual, swept) })
		}
		for leading := true; leading && more; leading = pieces.spent < l.sweepWork || pieces.rate() >= l.sweepRate {
			if l.over() {
				return
			}
			l.turn(piecesName, func() { more = pieces.round() })
			l.descend()
		}
	}
	l.dual = nil
	s := l.solver
	tooRough := multiplierError*pieces.point.LargestMultiplier() > s.tolerance // They may carry the rounding of huge costs.
	if !l.over() && l.fits(wholeModelBytes(l.problem)) && !tooRough {
		l.model = pieces.point.Model(&s.meter)
	}
}

// ascend sweeps until the bound stalls, and rises no faster than the pieces' rate. Decodings come at growing intervals, and
// graph cuts get a share of the work.
func (l *largeSearch) ascend(pieceRate float64) {
	meter, resumed := &l.solver.meter, len(l.history)
	for nextDecoding := 1; !l.over(); {
		before := meter.Spent
		l.turn(ascentName, func() { l.raise(l.dual.Ascend(), 0) })
		l.sweepWork += meter.Spent - before
		best := l.dual.Bound
		if len(l.history) > 0 {
			best = max(best, l.history[len(l.history)-1])
		}
		l.history = append(l.history, best)
		sweeps := len(l.history)
		if sweeps < nextDecoding || l.over() {
			continue
		}
		nextDecoding = sweeps + min(1+sweeps/decodingsPerDoubling, longestDecodingInterval)
		var decoded []int
		l.turn(ascentName, func() {
			decoded = l.dual.Labelling()
			l.offer(decoded)
		})
		if !l.over() {
			l.guessIfPoor(poorGap)
		}
		l.descend()
		// gain is the rise of the bound in the last quarter of the sweeps. A poor incumbent must not make it look small.
		recent := sweeps / 4
		gain, scale := best-l.history[sweeps-1-recent], min(l.gap(), best-l.history[0])
		l.sweepRate = gain / float64(max(recent, 1)) * float64(sweeps) / float64(l.sweepWork)
		switch {
		case l.over():
		case l.best.incumbent == nil:
			if sweeps >= mostLargeSweepsWithoutAnswer {
				return
			}
		case l.mayPropagate && sweeps >= firstBPSweep && gain < earlyCutGain*l.gap() && l.relativeGap() > leastBPGap:
			l.propagate()
		case sweeps >= leastLargeSweeps && sweeps-recent >= resumed && gain <= leastLargeGain*scale && l.sweepRate <= pieceRate:
			if resumed == 0 || l.cutsAreBehind() {
				l.turn(expansion.Name, func() { l.cut(decoded) })
				l.turn(expansion.Name, func() { l.cut(nil) })
			}
			return
		case l.cutIsDue(sweeps, gain):
			l.turn(expansion.Name, func() { l.cut(decoded) })
		}
	}
}

// propagate runs belief propagation while it gains.
func (l *largeSearch) propagate() {
	bp := packed.NewBP(l.dual)
	for trip, gained := 0, true; trip < mostBPTrips && gained && !l.over(); trip++ {
		before := l.best.upper
		l.turn(bpName, func() { l.offer(bp.RoundTrip()) })
		gained = l.best.upper < before || trip == 0
	}
	l.mayPropagate = false
}

// cutIsDue reports whether graph cuts promise more than sweeps, and have had less than their share of the work.
func (l *largeSearch) cutIsDue(sweeps int, gain float64) bool {
	stalling := sweeps >= firstCutSweep && gain < l.gap()
	farOff := sweeps >= firstEarlyCutSweep && gain < earlyCutGain*l.gap() && l.relativeGap() > earlyCutGap && l.relativeGap() < poorGap
	return (stalling || farOff) && l.cutsAreBehind()
}

func (l *largeSearch) cutsAreBehind() bool {
	return float64(l.cutWork) < cutShare*float64(l.solver.meter.Spent)
}

// cut improves a decoding, or the incumbent if that is nil or forbidden, by expansion moves among the labels that the
// beliefs favour. The incumbent then takes over each part that is better. More labels get a chance while that is cheap.
func (l *largeSearch) cut(labels []int) {
	meter, incumbent := &l.solver.meter, l.best.incumbent
	before := meter.Spent
	energy, err := l.problem.Energy(mrf.Solution{Labels: labels})
	if err != nil || energy == inf {
		labels = incumbent
	}
	labels = slices.Clone(labels)
	moves, candidates := l.cuts(), l.dual.Candidates(l.candidatesPerNode)
	moves.Improve(labels, candidates, meter.Spent+int64(longestCutShare*float64(before)))
	var differing []int32
	for i, a := range labels {
		if a != incumbent[i] && !meter.Stopped {
			differing = append(differing, int32(i))
		}
	}
	moves.Adopt(labels, differing, func(i int32) int { return incumbent[i] })
	l.offer(labels)
	l.cutWork += meter.Spent - before
	if float64(meter.Spent-before) < cutShare*float64(before) {
		l.candidatesPerNode *= candidatesGrowth
	}
}
