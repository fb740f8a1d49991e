// Package distance recognises tables whose costs depend only on the distance between two labels, and computes the
// min-marginals of quadratic ones in linear time.
package distance

import (
	"math"
	"slices"
	"sync"

	"mrfopt/internal/base/buffer"
	"mrfopt/internal/engine/work"
)

// rounding is the relative error up to which two costs count as equal.
const rounding = 1e-13

// Profile has a table's cost at each distance |a − b|.
type Profile []float64

// ProfileOf returns the profile of sign × table, or nil if it has none. Of costs that differ by rounding it has the least.
func ProfileOf(table []float64, rows, columns int, sign float64) Profile {
	if rows != columns {
		return nil
	}
	profile := make(Profile, rows)
	for d := range profile {
		profile[d] = sign * table[d]
	}
	for a := range rows {
		for b, cost := range table[a*columns:][:columns] {
			d := max(a-b, b-a)
			if !near(sign*cost, profile[d]) {
				return nil
			}
			profile[d] = min(profile[d], sign*cost)
		}
	}
	return profile
}

func near(x, y float64) bool {
	return x == y || math.Abs(x-y) <= rounding*min(math.Abs(x), math.Abs(y))
}

// Reach returns the greatest distance whose cost is not that of the last. It is 0 for a Potts table.
func (p Profile) Reach() int {
	reach := len(p) - 1
	for reach > 0 && near(p[reach], p[len(p)-1]) {
		reach--
	}
	return reach
}

// LinearTail returns the greatest distance, head, beyond which the profile is linear until it reaches its last cost:
// p[d] = min(p[d − stride] + step, last). No stride rises by more than the step, so a min-marginal over the distances up to
// head can be completed in such steps. Linear and Huber costs have a short head. Without a tail, head is at least the reach.
func (p Profile) LinearTail(stride int) (head int, step float64) {
	last := p[len(p)-1]
	if math.IsInf(last, 0) || !slices.IsSorted(p) {
		return len(p), last - p[0]
	}
	at := func(d int) float64 { return p[min(d, len(p)-1)] }
	for d, cost := range p {
		step = max(step, at(d+stride)-cost)
	}
	head = len(p) - 1
	for head >= stride && near(p[head], min(p[head-stride]+step, last)) {
		head--
	}
	return max(head, stride-1), step
}

// PowerLaw is the profile Base + min(Slope·dⁿ, Limit) for a power n. The slope and the limit have the same sign; where
// that is negative, min stands for the one nearer to zero.
type PowerLaw struct{ Base, Slope, Limit float64 }

// AsPowerLaw reports whether the profile is finite and has that form, as Potts profiles have for any power.
func (p Profile) AsPowerLaw(power float64) (PowerLaw, bool) {
	if len(p) < 2 {
		return PowerLaw{}, false
	}
	// The slope is most accurate over the longest stretch that the limit does not cut.
	stretch := max(1, p.Reach())
	law := PowerLaw{Base: p[0], Slope: (p[stretch] - p[0]) / math.Pow(float64(stretch), power), Limit: p[len(p)-1] - p[0]}
	for d, cost := range p {
		rise := math.Copysign(min(math.Abs(law.Slope)*math.Pow(float64(d), power), math.Abs(law.Limit)), law.Slope)
		if math.IsInf(cost, 0) || !near(law.Base+rise, cost) {
			return law, false
		}
	}
	return law, true
}

// QuadraticWork is what Quadratic takes for each label.
const QuadraticWork = work.Visit

// envelopes holds the space for Quadratic, which runs on several cores.
var envelopes = sync.Pool{New: func() any { return new([]parabola) }}

// parabola is one that lies on the lower envelope.
type parabola struct {
	// It has its vertex over a label, at the height price.
	label, price float64
	// It is the lowest from the label rise / (2·slope·run) onward.
	rise, run float64
}

// Quadratic sets out[a] to the least prices[b] + slope·(a − b)², rounded toward −∞ if the costs are integers. This is
// the distance transform of Felzenszwalb and Huttenlocher (2006), without its divisions. The slope is not negative.
func Quadratic[T int32 | float64](prices, out []T, slope float64) {
	space := envelopes.Get().(*[]parabola)
	defer envelopes.Put(space)
	*space = buffer.Resized(*space, len(prices))
	envelope, top := *space, -1
	for b, price := range prices {
		next := parabola{label: float64(b), price: float64(price)}
		if next.price > math.MaxFloat64 {
			continue
		}
		for ; top >= 0; top-- {
			last := &envelope[top]
			apart := next.label - last.label
			next.rise, next.run = next.price-last.price+slope*apart*(next.label+last.label), apart
			if top == 0 || next.rise*last.run > last.rise*next.run {
				break
			}
		}
		top++
		envelope[top] = next
	}
	if top < 0 {
		copy(out, prices)
		return
	}
	lowest := 0
	for a := range out {
		x := float64(a)
		for lowest < top && envelope[lowest+1].rise <= 2*slope*x*envelope[lowest+1].run {
			lowest++
		}
		apart := x - envelope[lowest].label
		out[a] = T(envelope[lowest].price) + T(slope*apart*apart)
	}
}
