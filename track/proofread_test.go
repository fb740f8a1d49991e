package track

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

func correct(t *testing.T, tracks *Tracks, join, cut []Link) *Tracks {
	t.Helper()
	after, err := tracks.Correct(t.Context(), join, cut, infer.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	return after
}

// A series of corrections, each of which solves only a part, must agree with solving the whole.
func TestCorrectionsAreOptimal(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	x := scene{side: 4, frames: 14, walk: 0.06, missed: 0.05, divides: 0.05}.example()
	x.Features = nil
	for range 2 {
		tracks := run(t, x.Detections, Options{Divide: true})
		for step := range 8 {
			before, cut := tracks, tracks.Links[r.IntN(len(tracks.Links))]
			join := Link{From: int32(200 + step), To: int32(step)}
			saved, err := tracks.MarshalBinary()
			if tracks = new(Tracks); err != nil || tracks.UnmarshalBinary(saved) != nil {
				t.Fatal("the tracks cannot be saved and restored", err)
			}
			tracks = correct(t, tracks, []Link{join}[:step%2], []Link{cut})
			whole, _ := infer.Solve(t.Context(), tracks.Problem(), infer.Settings{})
			mrftest.CheckProved(t, tracks.Problem(), tracks.Result, whole.Energy)
			added, removed := tracks.Changes(before)
			if !slices.Contains(removed, cut) || step%2 == 1 && !slices.Contains(added, Link{From: join.To, To: join.From}) {
				t.Fatalf("cutting %v and joining %v added %v and removed %v", cut, join, added, removed)
			}
		}
		x.States, x.StateScore = nil, nil
	}
}

func TestCorrectionsKeepAnOpenGap(t *testing.T) {
	tracks := run(t, scene{side: 3, frames: 5, walk: 0.01}.plain().Detections, Options{})
	tracks.Result.LowerBound, tracks.Result.Status = tracks.Result.Energy-5, mrf.Feasible
	if r := correct(t, tracks, nil, tracks.Links[:1]).Result; r.Status != mrf.Feasible || r.Energy-r.LowerBound < 4.999 {
		t.Errorf("got %s, energy %g, bound %g", r.Status, r.Energy, r.LowerBound)
	}
}

func TestCorrectionsThatCannotHold(t *testing.T) {
	d := read(t, "frame,x,y 0,0,0 1,1,0 1,0,1 1,9,9 2,2,0", Columns{})
	for want, c := range map[string]struct {
		options   Options
		join, cut []Link
	}{
		"row 0 cannot be linked to both of the rows [1 2]": {join: []Link{{0, 1, 0}, {0, 2, 0}}},
		"may not merge":                     {join: []Link{{1, 4, 0}, {2, 4, 0}}},
		"more than two of the rows [1 2 3]": {options: Options{Divide: true}, join: []Link{{0, 1, 0}, {0, 2, 0}, {0, 3, 0}}},
		"rows 1 and 2 are rivals":           {options: Options{Rivals: [][]int32{{1, 2}}}, join: []Link{{0, 1, 0}, {2, 4, 0}}},
		"both linked and cut":               {join: []Link{{0, 1, 0}}, cut: []Link{{1, 0, 0}}},
		"names row 5":                       {cut: []Link{{0, 5, 0}}},
		"rows [[0 1] [0 2]] cannot hold":    {options: Options{Divide: true, Costs: map[string]float64{"divide": inf}}, join: []Link{{0, 1, 0}, {0, 2, 0}}},
	} {
		_, err := run(t, d, c.options).Correct(t.Context(), c.join, c.cut, infer.Settings{})
		wantError(t, err, want)
	}
	tracks := run(t, d, Options{})
	undone := correct(t, correct(t, tracks, nil, tracks.Links[:1]), tracks.Links[:1], nil)
	if !slices.Equal(undone.Links, tracks.Links) {
		t.Errorf("reversing a cut gave %v, want %v", undone.Links, tracks.Links)
	}
}

func TestDoubtsAreWhatACutCosts(t *testing.T) {
	tracks := run(t, scene{side: 4, frames: 12, walk: 0.2, missed: 0.05}.plain().Detections, Options{})
	doubts, unsettled, err := tracks.Doubts(t.Context(), 12, infer.Settings{})
	if err != nil || len(doubts) != 12 || unsettled > 0 || doubts[0].Rival == nil {
		t.Fatal(doubts, unsettled, err)
	}
	for k, d := range doubts {
		after := correct(t, tracks, nil, []Link{d.Link})
		added, _ := after.Changes(tracks)
		hasRival := slices.ContainsFunc(added, func(l Link) bool { return l.From == d.Link.From || l.To == d.Link.To })
		if math.Abs(after.Result.Energy-tracks.Result.Energy-d.Margin) > 1e-6 || d.Margin < doubts[max(k-1, 0)].Margin ||
			hasRival != (d.Rival != nil) || hasRival && !slices.Contains(added, *d.Rival) {
			t.Errorf("doubt %d is %v by %g, for %v; the cut costs %g, and adds %v", k, d.Link, d.Margin, d.Rival, after.Result.Energy-tracks.Result.Energy, added)
		}
	}
	doubts, unsettled, err = tracks.Doubts(t.Context(), 12, infer.Settings{TimeLimit: time.Nanosecond})
	if err != nil || len(doubts) > 0 || unsettled != len(tracks.Links) {
		t.Errorf("with no time, got the doubts %v and %d bounds: %v", doubts, unsettled, err)
	}
}
