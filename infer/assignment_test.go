package infer_test

import (
	"bytes"
	"flag"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"mrfopt/backend/backendtest"
	"mrfopt/backend/highs"
	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/internal/unknown/assignment"
	"mrfopt/mrf"
)

var trackingProblems = flag.Uint64("tracking-problems", mrftest.Size[uint64](50, 150), "random tracking problems to compare with milp; every tenth from 150 on has up to 2,000 nodes")

func TestTrackingAgreesWithMILP(t *testing.T) {
	t.Parallel()
	backendtest.Require(t, highs.Backend{})
	proved := uint64(0)
	for seed := range *trackingProblems {
		nodes := 5 + int(seed*7%25)
		if seed >= 150 && seed%10 == 0 {
			nodes = 5 + int(math.Pow(1995, float64(seed%97)/96))
		}
		p := mrftest.Tracking(seed, nodes)
		found := solve(t, p, infer.Settings{TimeLimit: 5 * time.Second})
		peer := solve(t, p, infer.Settings{Method: infer.MILP, TimeLimit: 5 * time.Second})
		if !mrftest.AtMost(p, found.LowerBound, peer.Energy, 1e-7) || !mrftest.AtMost(p, peer.LowerBound, found.Energy, 1e-7) {
			t.Fatalf("%s: the bounds cross: %+v and %+v", p.ID, found, peer)
		}
		if found.Stop == mrf.Converged && peer.Stop == mrf.Converged {
			mrftest.CheckProved(t, p, found, peer.Energy)
			proved++
		} else {
			t.Logf("%s, %d nodes: %s, and %s by milp", p.ID, nodes, found.Status, peer.Status)
		}
	}
	if proved < *trackingProblems*98/100 {
		t.Errorf("both methods proved only %d problems", proved)
	}
}

// withPenalty returns p with a huge cost in place of each +Inf at its ports, and of the degrees past the ends of their rows.
func withPenalty(p *mrf.Problem, penalty float64) *mrf.Problem {
	q := *p
	q.Ports = slices.Clone(p.Ports)
	for k := range q.Ports {
		port := &q.Ports[k]
		port.Weight, port.Cost = nil, nil
		for i, costs := range p.Unary {
			degrees := p.Ports[k].Limit(i) + 1
			table := mrf.NewTable("", len(costs), degrees, func(a, d int) float64 { return min(p.Ports[k].At(i, a, d), penalty) })
			port.NodeCost = append(port.NodeCost, mrf.DegreeCosts{Degrees: degrees, Cost: table.Cost})
		}
	}
	return &q
}

func TestHugePenaltiesGiveTheOptimumOfInfinity(t *testing.T) {
	t.Parallel()
	feasible, alone := 0, 0
	for seed := range mrftest.Size[uint64](60, 300) {
		p := mrftest.Tracking(seed, 30)
		var log bytes.Buffer
		want := solve(t, p, infer.Settings{Log: &log})
		if want.Status != mrf.Optimal || strings.Contains(log.String(), "presolve") {
			continue
		}
		q := withPenalty(p, []float64{1e9, 1e20}[seed%2])
		mrftest.CheckProved(t, q, solve(t, q, infer.Settings{Log: &log}), want.Energy)
		feasible++
		if !strings.Contains(log.String(), "presolve") {
			alone++
		}
	}
	if alone < feasible*9/10 {
		t.Errorf("the assignment proved only %d of %d problems by itself", alone, feasible)
	}
}

func TestTrackingBesideAComponentThatDoesNotFit(t *testing.T) {
	t.Parallel()
	for seed := range mrftest.Size[uint64](100, 500) {
		p := mrftest.Tracking(seed, 5)
		labels := len(p.Unary[0])
		rivals := mrf.NewTable("", labels, labels, func(a, b int) float64 { return float64(3 * a * b) })
		p.Pairs = slices.DeleteFunc(p.Pairs, func(pair mrf.Pair) bool { return (pair.I < 3) != (pair.J < 3) || min(pair.I, pair.J) == 3 })
		p.Pairs = append(p.Pairs, mrf.Pair{I: 3, J: 4, Cost: rivals.Times(1), Fixed: true})
		mrftest.CheckProved(t, p, solve(t, p, infer.Settings{}), mrftest.Optimum(p))
	}
}

func TestTrackingMarginalsWithHugePenalties(t *testing.T) {
	t.Parallel()
	for seed := range mrftest.Size[uint64](80, 400) {
		p := withPenalty(mrftest.Tracking(seed, 4), []float64{1e9, 1e20}[seed%2])
		if result := solve(t, p, infer.Settings{Marginals: true, EdgeMarginals: true}); result.Labels != nil {
			checkMarginals(t, p, result, mrftest.MinMarginals(p), mrftest.EdgeMarginals(p))
		}
	}
}

func TestAHubIsProvedWithoutAPathForEachEdge(t *testing.T) {
	t.Parallel()
	const leaves = 4000
	p, one, want := new(mrf.Problem), mrf.NewTable("", 1, 1, func(int, int) float64 { return 1 }), 0.0
	ports := [2]mrf.PortID{
		p.AddPort(mrf.Port{Name: "hub", Cost: [][]float64{make([]float64, leaves/2+1)}}),
		p.AddPort(mrf.Port{Name: "leaf", Cost: [][]float64{{0, 0}}}),
	}
	p.Unary = slices.Repeat([][]float64{{0}}, leaves+1)
	for leaf := 1; leaf <= leaves; leaf++ {
		p.Pairs = append(p.Pairs, mrf.Pair{I: 0, J: leaf, Ports: ports, Cost: one.Times(-float64(leaf))})
		if leaf > leaves/2 {
			want -= float64(leaf)
		}
	}
	if assignment.Solve(t.Context(), p, assignment.Thorough) != nil {
		t.Error("the assignment took the hub")
	}
	mrftest.CheckProved(t, p, solve(t, p, infer.Settings{}), want)
}
