package fixed

import (
	"math"

	"mrfopt/internal/engine/work"
	"mrfopt/mrf"
)

// These trade the time of trws against its last digits.
const (
	// MostSweeps limits the iterations of trws, dd and expansion.
	MostSweeps = 4000
	// It stops when stallWindow sweeps close less than stallShare of the gap.
	stallWindow, stallShare = 20, 1e-3
	// DecodingPeriod spaces the decodings, each of which costs about a sweep. After the first period, trws makes two in each.
	DecodingPeriod = 8
)

// Sweeper is a dual point that TRW-S improves.
type Sweeper interface {
	// Ascend makes one sweep, and returns the bound.
	Ascend() float64
	// Labelling returns one that the dual point suggests, or nil if the meter stops. It lasts until the next call.
	Labelling() []int
}

// TRWS sweeps until the record's gap is closed, its bound stalls or the meter stops.
func (r *Record) TRWS(dual Sweeper, meter *work.Meter, mostSweeps int) mrf.Stop {
	const name = "trws"
	defer r.Account(name, &meter.Spent)()
	earlier := math.Inf(-1)
	for sweep := 0; sweep < mostSweeps && !meter.Stopped; sweep++ {
		r.Raise(name, dual.Ascend())
		if sweep < DecodingPeriod || sweep%DecodingPeriod < 2 {
			r.Offer(name, dual.Labelling())
		}
		if r.Done() {
			return mrf.Converged
		}
		if (sweep+1)%stallWindow == 0 {
			if r.Stalled(earlier, stallShare) {
				return mrf.Converged
			}
			earlier = r.Bound
		}
	}
	return mrf.IterationLimit
}
