package driver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"mrfopt/backend"
	"mrfopt/internal/base/buffer"
)

// Solvers' tolerances are absolute, so the objective is multiplied by a power of two, which rounds nothing.
// The constants are exponents of two.
const (
	smallestLinear = 0  // a linear objective's largest cost is raised to this,
	largestLinear  = 20 // or lowered to this as far as its typical cost stays over 1,
	hugeLinear     = 50 // and always to this
	smallInteger   = 8  // a MIP's small costs are brought to this, far above integerResolution,
	largestInteger = 33 // as far as its largest stays under this
	quadratic      = 5  // a quadratic objective's largest coefficient: HiGHS stalls on small ones
	scaleDrift     = 8  // how far changes may move the right scale before the engine is replaced
)

// largest returns the largest magnitude, or 0. A NaN is passed over.
func largest(values []float64) (size float64) {
	for _, v := range values {
		if math.Abs(v) > size {
			size = math.Abs(v)
		}
	}
	return size
}

// typicalExponent returns the mean exponent of the values other than 0, or the least exponent if there is none.
func typicalExponent(values []float64) int {
	var sum, count int
	for _, v := range values {
		if v != 0 {
			sum += math.Ilogb(v)
			count++
		}
	}
	if count == 0 {
		return math.Ilogb(math.SmallestNonzeroFloat64)
	}
	return sum / count
}

// lowerQuartileExponent returns the exponent that a quarter of the values other than 0 lie below. There must be one.
func lowerQuartileExponent(values []float64) int {
	var exponents []int
	for _, v := range values {
		if v != 0 {
			exponents = append(exponents, math.Ilogb(v))
		}
	}
	slices.Sort(exponents)
	return exponents[len(exponents)/4]
}

// objectiveScale returns the factor that suits p's objective.
func objectiveScale(p *backend.Program) float64 {
	size := max(largest(p.Cost), largest(p.Hessian.Value))
	if size == 0 {
		return 1
	}
	var shift int
	top := max(math.Ilogb(size), -1000) // The limit keeps the factor finite.
	switch {
	case p.Hessian.Len() > 0:
		// Its few largest linear costs, which only hold their columns at a bound, may not drown the rest.
		usual := max(largest(p.Hessian.Value), math.Ldexp(size, -largestLinear), math.Ldexp(1, min(top, typicalExponent(p.Cost))))
		shift = quadratic - max(math.Ilogb(usual), -1000)
	case len(p.Integer) > 0:
		shift = min(smallInteger-max(lowerQuartileExponent(p.Cost), -1000), largestInteger-top)
	case top < smallestLinear:
		shift = smallestLinear - top
	case top > largestLinear:
		shift = min(0, hugeLinear-top, max(largestLinear-top, -typicalExponent(p.Cost)))
	}
	return math.Ldexp(1, shift)
}

// scaleSuits reports whether there is an engine whose scale still suits the program.
func (s *session) scaleSuits() bool {
	if s.engine == nil {
		return false
	}
	drift := math.Ilogb(objectiveScale(s.program)) - math.Ilogb(s.scale)
	return -scaleDrift <= drift && drift <= scaleDrift
}

func (s *session) scaledCosts(cost []float64) []float64 {
	s.cost = floats.ScaleTo(buffer.Resized(s.cost, len(cost)), s.scale, cost)
	return s.cost
}

// scaledProgram returns p as an engine sees it. The two share all but the objective.
func scaledProgram(p *backend.Program, scale float64) *backend.Program {
	scaled := *p
	scaled.Offset = 0
	if len(p.Integer) > 0 {
		scaled.Offset = p.Offset * scale // A relative gap depends on it.
	}
	if scale != 1 {
		scaled.Cost = floats.ScaleTo(make([]float64, len(p.Cost)), scale, p.Cost)
		scaled.Hessian.Value = floats.ScaleTo(make([]float64, len(p.Hessian.Value)), scale, p.Hessian.Value)
	}
	return &scaled
}
