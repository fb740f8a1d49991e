package backend

import (
	"math"
	"slices"
)

// Objective returns the value of x.
func (p *Program) Objective(x []float64) float64 {
	var sum float64
	for j, c := range p.Cost {
		sum += c * x[j]
	}
	for j := range p.Hessian.Len() {
		index, value := p.Hessian.Vector(j)
		for e, i := range index {
			term := value[e] * x[i] * x[j]
			if int(i) == j {
				term /= 2
			}
			sum += term
		}
	}
	return p.Offset + sum
}

// Tangent returns the linear program whose objective touches p's at x. By convexity it lies below p's everywhere, so
// its lower bounds hold for p. It shares all but the costs with p, and puts those in buffer's memory if they fit.
// If p is linear it is p itself, and x is ignored.
func (p *Program) Tangent(x, buffer []float64) Program {
	tangent := *p
	if p.Hessian.Len() == 0 {
		return tangent
	}
	gradient := append(slices.Grow(buffer[:0], len(p.Cost)), p.Cost...)
	p.Hessian.AddSymmetricProduct(gradient, x)
	for j, g := range gradient {
		tangent.Offset -= (g - p.Cost[j]) * x[j] / 2
	}
	tangent.Cost, tangent.Hessian = gradient, Sparse{}
	return tangent
}

// AddSymmetricProduct adds Hx to sum, where s holds one triangle of the symmetric matrix H.
func (s *Sparse) AddSymmetricProduct(sum, x []float64) {
	var e int32
	for j, end := range s.End {
		for ; e < end; e++ {
			i := s.Index[e]
			sum[i] += s.Value[e] * x[j]
			if int(i) != j {
				sum[j] += s.Value[e] * x[i]
			}
		}
	}
}

// Violation returns the most by which x breaks a bound, a row or integrality. The excess of a bound or row is divided
// by the size of its terms where that is over 1. It is +Inf if x is not finite.
func (p *Program) Violation(x []float64) float64 {
	worst, _ := p.Infeasibility(x)
	for _, j := range p.Integer {
		if distance := math.Abs(x[j] - math.Round(x[j])); distance > worst {
			worst = distance
		}
	}
	return worst
}

// Infeasibility is Violation without integrality. It also gives the place of the worst: a column, or a row counted on from those.
func (p *Program) Infeasibility(x []float64) (worst float64, place int) {
	note := func(excess float64, at int) {
		if excess > worst {
			worst, place = excess, at
		}
	}
	for j, v := range x {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return math.Inf(1), j
		}
		if v < p.Lower[j] || v > p.Upper[j] {
			note(max(p.Lower[j]-v, v-p.Upper[j])/max(1, math.Abs(v)), j)
		}
	}
	rows := &p.Rows
	var e int32
	for i, end := range rows.End {
		var activity, size float64
		for ; e < end; e++ {
			term := rows.Value[e] * x[rows.Index[e]]
			activity += term
			size += math.Abs(term)
		}
		if activity < rows.Lower[i] || activity > rows.Upper[i] {
			note(max(rows.Lower[i]-activity, activity-rows.Upper[i])/max(1, size), len(x)+i)
		}
	}
	return worst, place
}

// DualBound returns the lower bound that any row multipliers y prove on a linear program, by weak duality:
//
//	Offset + Σ_i min over the row's range of y_i r + Σ_j min over the column's bounds of (c − A'y)_j x.
//
// A multiplier that points to a missing side is taken as 0, and so is a reduced cost within tolerance of 0 that points
// to a missing bound. The reduced costs are returned too, in buffer's memory if they fit.
func (p *Program) DualBound(y []float64, tolerance float64, buffer []float64) (bound float64, reduced []float64) {
	reduced = append(slices.Grow(buffer[:0], len(p.Cost)), p.Cost...)
	for i, multiplier := range y {
		side := p.Rows.Upper[i]
		if multiplier > 0 {
			side = p.Rows.Lower[i]
		}
		if multiplier == 0 || math.IsInf(side, 0) {
			continue
		}
		bound += multiplier * side
		index, value := p.Rows.Vector(i)
		for e, j := range index {
			reduced[j] -= multiplier * value[e]
		}
	}
	for j, d := range reduced {
		side := p.Upper[j]
		if d > 0 {
			side = p.Lower[j]
		}
		if math.Abs(d) > tolerance || !math.IsInf(side, 0) {
			bound += d * side
		}
	}
	if math.IsNaN(bound) {
		return math.Inf(-1), reduced
	}
	return p.Offset + bound, reduced
}
