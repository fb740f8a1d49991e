package margin_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"mrfopt/internal/analysis/margin"
	"mrfopt/internal/mrftest"
)

const labels, tolerance = 3, 1e-9

var inf = math.Inf(1)

// chain is a model in which node i and the next cost weight[i] if their labels differ. Its multipliers are zero, and
// dynamic programming solves its regions.
type chain struct {
	unary     [][]float64
	weight    []float64
	reference []int
	// solved counts the nodes of all queries.
	solved atomic.Int64
}

func newChain(seed uint64, nodes int) *chain {
	random, c := rand.New(rand.NewPCG(seed, 1)), new(chain)
	for range nodes {
		c.unary = append(c.unary, []float64{random.Float64(), random.Float64(), random.Float64()})
		c.weight = append(c.weight, 0.4*random.Float64())
	}
	c.reference, _ = optimum(c.unary, c.weight)
	return c
}

func optimum(unary [][]float64, weight []float64) (best []int, energy float64) {
	totals := make([][]float64, len(unary))
	for i := range totals {
		totals[i] = slices.Clone(unary[i])
		for a := 0; a < labels && i > 0; a++ {
			totals[i][a] += min(totals[i-1][a], slices.Min(totals[i-1])+weight[i-1])
		}
	}
	best = make([]int, len(unary))
	for i, row := range slices.Backward(totals) {
		best[i] = slices.Index(row, slices.Min(row))
		if i+1 < len(best) && row[best[i+1]] <= row[best[i]]+weight[i] {
			best[i] = best[i+1]
		}
	}
	return best, slices.Min(totals[len(totals)-1])
}

func energyOf(unary [][]float64, weight []float64, x []int) (energy float64) {
	for i, a := range x {
		energy += unary[i][a]
		if i > 0 && x[i-1] != a {
			energy += weight[i-1]
		}
	}
	return energy
}

// margins returns the true ones, each by a solve of the whole chain.
func (c *chain) margins() (all []float64) {
	for i, costs := range c.unary {
		for a, cost := range costs {
			clamped := slices.Clone(c.unary)
			clamped[i] = []float64{inf, inf, inf}
			clamped[i][a] = cost
			_, energy := optimum(clamped, c.weight)
			all = append(all, energy-energyOf(c.unary, c.weight, c.reference))
		}
	}
	return all
}

func (c *chain) Links(i int32, visit func(j int32, margin float64)) {
	for _, j := range []int32{i - 1, i + 1} {
		if j >= 0 && int(j) < len(c.unary) {
			visit(j, 0)
		}
	}
}

func (c *chain) Open(_ context.Context, _ int, nodes []int32) margin.Region { return region{c, nodes} }

type region struct {
	*chain
	nodes []int32
}

// Solve holds the nodes outside at the reference, and leaves out the links that reach them.
func (r region) Solve(_ context.Context, query *margin.Query) (margin.Outcome, error) {
	r.solved.Add(int64(len(r.nodes)))
	unary, weight := make([][]float64, len(r.unary)), make([]float64, len(r.weight))
	for i, a := range r.reference {
		unary[i] = []float64{inf, inf, inf}
		unary[i][a] = r.unary[i][a]
	}
	for k, i := range r.nodes {
		unary[i] = slices.Clone(r.unary[i])
		for a, banned := range query.Banned[k*labels:][:labels] {
			if banned {
				unary[i][a] = inf
			}
		}
		if slices.Contains(r.nodes, i+1) {
			weight[i] = r.weight[i]
		}
	}
	x, relaxed := optimum(unary, weight)
	found := margin.Outcome{
		Lower: relaxed - energyOf(r.unary, weight, r.reference), Finished: true,
		Upper: energyOf(r.unary, r.weight, x) - energyOf(r.unary, r.weight, r.reference),
	}
	for _, i := range r.nodes {
		found.Labels = append(found.Labels, x[i])
		r.Links(i, func(j int32, _ float64) {
			if x[i] != x[j] && !slices.Contains(r.nodes, j) {
				found.Conflicts = append(found.Conflicts, j)
			}
		})
	}
	return found, nil
}

func (c *chain) search(ctx context.Context, goal margin.Goal) (*margin.Table, error) {
	goal.Tolerance = tolerance
	table := margin.NewTable(margin.FirstEntries(c.unary), 0)
	s := margin.NewSearch(c, table, c.reference, nil, goal)
	for i, a := range c.reference {
		s.AddSlack([]int32{int32(i)}, c.unary[i][a]-slices.Min(c.unary[i]))
		if i > 0 && c.reference[i-1] != a {
			s.AddSlack([]int32{int32(i - 1), int32(i)}, c.weight[i-1])
		}
	}
	return table, s.Run(ctx)
}

// countExact checks that the bounds hold, and counts the positive margins at which they meet.
func countExact(t *testing.T, table *margin.Table, want []float64) (exact int) {
	t.Helper()
	for entry, value := range want {
		if table.Lower[entry] > value+tolerance || table.Upper[entry] < value-tolerance {
			t.Fatalf("entry %d has the margin %v, and the bounds %v and %v", entry, value, table.Lower[entry], table.Upper[entry])
		}
		if value > tolerance && table.Upper[entry]-table.Lower[entry] <= 2*tolerance {
			exact++
		}
	}
	return exact
}

func TestBoundsMeetAtTheMarginsOnAnyNumberOfWorkers(t *testing.T) {
	for seed := range uint64(40) {
		nodes := []int{1, 5, 30, 150}[seed%4]
		c := newChain(seed, nodes)
		table, err := c.search(t.Context(), margin.Goal{Workers: 1})
		if exact := countExact(t, table, c.margins()); err != nil || exact != (labels-1)*nodes {
			t.Fatalf("seed %d: %d margins are exact, and the error is %v", seed, exact, err)
		}
		if parallel, _ := c.search(t.Context(), margin.Goal{Workers: 3}); !reflect.DeepEqual(table, parallel) {
			t.Fatalf("seed %d: the bounds depend on the workers", seed)
		}
	}
}

func TestBoundsHoldWhereverTheSearchStops(t *testing.T) {
	c := newChain(1, 60)
	want, stops := c.margins(), 0
	for polls := 0; ; polls += 1 + polls/3 {
		table, err := c.search(&mrftest.Countdown{Context: t.Context(), Left: polls}, margin.Goal{})
		countExact(t, table, want)
		if !errors.Is(err, context.Canceled) {
			break
		}
		stops++
	}
	if stops < 10 {
		t.Errorf("it was stopped only %d times", stops)
	}
}

func TestOnlyTheLeastMarginsAreNarrowed(t *testing.T) {
	const least = 3
	c := newChain(2, 150)
	want := c.margins()
	table, err := c.search(t.Context(), margin.Goal{Least: least})
	exact := countExact(t, table, want)
	positive := slices.DeleteFunc(slices.Sorted(slices.Values(want)), func(m float64) bool { return m <= tolerance })
	ceiling := positive[least-1]
	for entry, value := range want {
		if value > tolerance && table.Lower[entry] < min(value, ceiling)-2*tolerance {
			t.Errorf("entry %d has the margin %v and the bound %v, below the ceiling %v", entry, value, table.Lower[entry], ceiling)
		}
	}
	few := c.solved.Swap(0)
	if _, wholeErr := c.search(t.Context(), margin.Goal{}); errors.Join(err, wholeErr) != nil || exact < least || few >= c.solved.Load() {
		t.Errorf("%d are exact after %d nodes, where all take %d", exact, few, c.solved.Load())
	}
}
