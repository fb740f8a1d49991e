package exact

import (
	"slices"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/costs/factor"
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/minsum"
)

// matchMoments shifts costs among the mini-buckets of a bucket, until they have the same min-marginal on the nodes that
// they all share (Ihler, Flerova, Dechter and Otten, 2012).
func (b *miniBuckets) matchMoments(minis []miniBucket, informed bool) {
	if len(minis) == 1 {
		return
	}
	if minis[0].shift == nil {
		b.addShifts(minis)
	}
	size := len(minis[0].shift.Table)
	b.marginals = buffer.Resized(b.marginals, (len(minis)+1)*size)
	mean := minsum.Fill(b.marginals[len(minis)*size:], 0)
	for k := range minis {
		marginal := b.marginals[k*size:][:size]
		b.minMarginal(marginal, minis[k].shift.Scope, &minis[k], informed)
		minsum.Add(mean, 1/float64(len(minis)), marginal)
	}
	for k, mini := range minis {
		for x, target := range mean {
			if target < inf {
				target -= b.marginals[k*size+x]
			}
			mini.shift.Table[x] += target
		}
	}
	b.solver.meter.Spend(work.Label * len(minis) * size)
}

func (b *miniBuckets) addShifts(minis []miniBucket) {
	common := slices.Clone(minis[0].scope)
	for _, mini := range minis[1:] {
		common = slices.DeleteFunc(common, func(v int) bool { return !slices.Contains(mini.scope, v) })
	}
	for k := range minis {
		minis[k].shift = &factor.Term{Scope: common, Table: make([]float64, int(labellings(common, b.unary))), Weight: 1}
		minis[k].tables = append(minis[k].tables, minis[k].shift)
	}
}

// backward passes what each mini-bucket knows back to those that sent it inexact messages, so that the next moment
// matching sees beyond its bucket. This is message passing on the join graph. Entries whose
// reduced cost reaches the gap become forbidden.
func (b *miniBuckets) backward(gap float64) {
	for _, t := range b.constants {
		t.Table[0] = -t.Table[0]
	}
	for v := len(b.buckets) - 1; v >= 0 && !b.solver.meter.Stopped; v-- {
		minis := b.buckets[v].minis
		b.matchMoments(minis, true)
		for k := range minis {
			b.sendBack(&minis[k], gap)
		}
	}
}

// sendBack overwrites each inexact message to the mini-bucket by an equal share of its reduced costs, less the message.
func (b *miniBuckets) sendBack(mini *miniBucket, gap float64) {
	b.marginals = b.marginals[:0]
	for _, t := range mini.inexact {
		start := len(b.marginals)
		b.marginals = slices.Grow(b.marginals, len(t.Table))[:start+len(t.Table)]
		b.minMarginal(b.marginals[start:], t.Scope, mini, true)
	}
	rest, share := b.marginals, 1/float64(len(mini.inexact))
	for _, t := range mini.inexact {
		least := slices.Min(rest[:len(t.Table)])
		for x, cost := range rest[:len(t.Table)] {
			if cost-least < gap {
				t.Table[x] = share*(cost-least) - t.Table[x]
			} else {
				t.Table[x] = inf
			}
		}
		rest = rest[len(t.Table):]
	}
	b.solver.meter.Spend(work.Label * len(b.marginals))
}
