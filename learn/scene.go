package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"mrfopt/mrf"
)

// solver minimises a problem that has no scene.
type solver func(context.Context, *mrf.Problem) (answer, error)

// enumerateScene minimises a problem whose last node is a scene, joined to the others by its last pairs. Given the
// scene's label those pairs become node costs. The labels are tried in the order of a cheap lower bound, and those
// that it shows to be no better than the best so far are skipped.
func enumerateScene(ctx context.Context, p *mrf.Problem, solve solver) (answer, error) {
	n := len(p.Unary) - 1
	given, links := *p, p.Pairs[len(p.Pairs)-n:]
	given.Pairs, given.Unary = p.Pairs[:len(p.Pairs)-n], make([][]float64, n)
	condition := func(scene int) {
		for i, costs := range p.Unary[:n] {
			given.Unary[i] = append(given.Unary[i][:0], costs...)
			floats.Add(given.Unary[i], links[i].Cost.Table.Cost[scene*len(costs):][:len(costs)])
		}
	}
	condition(0)
	stars, constant := starBounds(&given, incidentPairs(&given))
	bounds, order := slices.Clone(p.Unary[n]), lo.Range(len(p.Unary[n]))
	for scene := range bounds {
		condition(scene)
		bounds[scene] += constant
		for i, costs := range given.Unary {
			floats.Add(costs, stars[i])
			bounds[scene] += floats.Min(costs)
		}
	}
	slices.SortStableFunc(order, func(s, t int) int { return cmp.Compare(bounds[s], bounds[t]) })

	best := answer{energy: math.Inf(1)}
	for _, scene := range order {
		if bounds[scene] >= best.energy {
			break
		}
		condition(scene)
		found, err := solve(ctx, &given)
		if err != nil {
			return answer{}, err
		}
		bounds[scene] = max(bounds[scene], found.bound+p.Unary[n][scene])
		found.energy += p.Unary[n][scene]
		if found.energy < best.energy {
			best = found
			best.Labels = append(best.Labels, scene)
		}
	}
	best.bound = floats.Min(bounds)
	return best, nil
}
