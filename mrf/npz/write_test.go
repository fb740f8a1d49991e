package npz_test

import (
	"bytes"
	"io"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/npz"
)

func TestWrittenProblemsKeepTheirOptimum(t *testing.T) {
	for seed := range uint64(500) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 4, Labels: 3, Optional: true, Fixed: true, Ports: seed%4 > 0})
		var file bytes.Buffer
		must(0, npz.Write(&file, p))
		read, err := readAll(file.Bytes(), "x.npz")
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if got, want := mrftest.Optimum(read[0]), mrftest.Optimum(p); got != want || read[0].ID != p.ID || len(read[0].Pairs) != len(p.Pairs) {
			t.Fatalf("seed %d: the optimum is %g, want %g", seed, got, want)
		}
	}
}

func TestWrittenTablesStayShared(t *testing.T) {
	table := func(cost float64) mrf.Weighted {
		return mrf.NewTable("", 1, 1, func(int, int) float64 { return cost }).Times(2)
	}
	link, rival := table(1), table(5)
	p := &mrf.Problem{
		ID: "12", NumericID: true, Labels: []string{"é"}, Unary: [][]float64{{0}, {1}, {2}}, Shape: []int{1, 3},
		Ports:     []mrf.Port{{Name: "In", MaxDegree: []int{1, 2, 3}}},
		Pairs:     []mrf.Pair{{J: 1, Cost: link, Ports: [2]mrf.PortID{1, 1}}, {J: 2, Cost: rival, Fixed: true}, {I: 2, J: 1, Cost: link, Fixed: true}},
		Positions: [][2]float64{{1, 2}, {3, 4}, {5, 6}}, Depths: []float64{7, 8, 9}, Boxes: make([][4]float64, 3),
	}
	var file bytes.Buffer
	must(0, npz.Write(&file, p))
	got := must(readAll(file.Bytes(), "x.npz"))[0]
	if got.Pairs[0].Cost != got.Pairs[2].Cost || !reflect.DeepEqual(spelledOut(got), spelledOut(p)) {
		t.Errorf("got %+v", got)
	}
}

func TestFactorsAndConstraintsKeepEveryEnergy(t *testing.T) {
	for seed := range uint64(100) {
		p := mrftest.Random(seed, mrftest.Shape{Nodes: 4, Labels: 3, Optional: true, Factors: true})
		if len(p.Pairs) == 0 {
			continue
		}
		p.Constraints = []mrf.Constraint{{Labels: []mrf.LabelTerm{{Coefficient: 0.5}}, Edges: []mrf.EdgeTerm{{Coefficient: -1}}, Max: new(0.0)}}
		var file bytes.Buffer
		must(0, npz.Write(&file, p))
		got := must(readAll(file.Bytes(), "x.npz"))[0]
		for labels := range mrftest.Labellings(p) {
			_, want := mrftest.BestGraph(p, labels)
			if _, energy := mrftest.BestGraph(got, labels); energy != want {
				t.Fatalf("%s: the labels %v have the energy %g, not %g", p.ID, labels, energy, want)
			}
		}
	}
}

func TestResultsReadBack(t *testing.T) {
	inf := math.Inf(1)
	solved := mrf.Result{
		ID: "a", Status: mrf.Optimal, Stop: mrf.Converged, Labels: []int{2, 0, 1}, Edges: [][2]int{{2, 0}, {0, 1}}, Chosen: []int{0, 4},
		Energy: -1.5, LowerBound: -2, Gap: 0.25, Method: "exact", Backend: "none", Elapsed: time.Millisecond,
	}
	short := mrf.Result{ID: "b", Status: mrf.Feasible, Labels: []int{1}}
	failed := mrf.Result{ID: "é", Status: mrf.Failed, Energy: inf, LowerBound: -inf, Gap: inf, Error: "bad"}
	image := mrf.Result{ID: "7", NumericID: true, Status: mrf.Optimal, Labels: []int{0, 1, 2, 3, 4, 5}, Shape: []int{3, 2}}
	strip := mrf.Result{ID: "8", NumericID: true, Status: mrf.Optimal, Labels: []int{0, 1}, Shape: []int{1, 2}}
	for _, want := range [][]mrf.Result{{solved}, {failed}, {image}, {short, solved, failed}, {strip, image}} {
		var file bytes.Buffer
		if len(want) == 1 {
			must(0, npz.WriteResult(&file, &want[0]))
		} else {
			must(0, npz.WriteResults(&file, want))
		}
		for _, batched := range []bool{false, true} {
			got, err := npz.ReadResults(bytes.NewReader(file.Bytes()), int64(file.Len()), "r.npz", batched)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
	}
}

func FuzzReadResults(f *testing.F) {
	f.Add(npy("<i8", "(2, 3)", 48), "edges", npy("<i2", "(2, 1, 2)", 8), "status", npy("<U1", "(2,)", 8))
	f.Add(npy("<f4", "(2, 3)", 24), "energy", npy("<f8", "()", 8), "id", npy("|S2", "()", 2))
	f.Fuzz(func(t *testing.T, labels, name1, array1, name2, array2 string) {
		if len(name1)+len(name2) > 100 || strings.Contains(name1+name2, "/") {
			return
		}
		file := zipped("labels", labels, name1, array1, name2, array2)
		results, err := npz.ReadResults(bytes.NewReader(file), int64(len(file)), "r.npz", true)
		if err == nil && npz.WriteResults(io.Discard, results) != nil {
			t.Fatal("the results cannot be written")
		}
	})
}

// The first release wrote an array of empty strings with the dtype <U0.
func TestResultsOfTheFirstReleaseOpen(t *testing.T) {
	file := must(os.ReadFile("testdata/first-release-results.npz"))
	got := must(npz.ReadResults(bytes.NewReader(file), int64(len(file)), "r.npz", true))
	for k := range got {
		got[k].Elapsed = 0
	}
	inf := math.Inf(1)
	want := []mrf.Result{
		{ID: "pair", Status: mrf.Optimal, Labels: []int{0, 0, 0}, Edges: [][2]int{{1, 0}}, Energy: -2, LowerBound: -2},
		{Status: mrf.Infeasible, Energy: inf, LowerBound: inf, Gap: inf},
		{ID: "lone", Status: mrf.Optimal, Labels: []int{1}, Energy: 0.5, LowerBound: 0.5},
	}
	for k := range want {
		want[k].Stop, want[k].Method, want[k].Backend = mrf.Converged, "exact", "none"
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
