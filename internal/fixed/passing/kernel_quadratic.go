package passing

import (
	"mrfopt/internal/engine/work"
	"mrfopt/internal/fixed/distance"
	"mrfopt/internal/fixed/minsum"
)

// truncatedQuadratic is a square table base + min(slope·(a − b)², limit). The weighted slope must not be negative.
type truncatedQuadratic distance.PowerLaw

func (t *truncatedQuadratic) PairMarginal(_ int, weight float64, other, out []float64) int {
	out = out[:len(other)]
	distance.Quadratic(other, out, weight*t.Slope)
	least, _ := minsum.Least(other)
	for a, cost := range out {
		out[a] = weight*t.Base + min(cost, least+weight*t.Limit)
	}
	return work.Visit + distance.QuadraticWork*len(other)
}
