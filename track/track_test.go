package track

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/learn/data"
	"mrfopt/mrf"
)

func grid(t testing.TB, text string) *data.Grid {
	t.Helper()
	g, err := data.ReadGrid(strings.NewReader(strings.ReplaceAll(text, " ", "\n")), "t.csv", Columns{}.Wanted())
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func read(t *testing.T, text string, c Columns) *Detections {
	t.Helper()
	d, err := c.Read(grid(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func run(t *testing.T, d *Detections, o Options) *Tracks {
	t.Helper()
	tracks, err := Run(t.Context(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	return tracks
}

func score(t *testing.T, x Example, o Options) (c Counts) {
	t.Helper()
	if err := Evaluate(t.Context(), []Example{x}, o, &c); err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

// scene simulates objects that start on a grid of spacing 1. Each has a colour of its own, as a feature. One that is about
// to divide has the state "ready", and so, falsely, has one other in a hundred.
type scene struct {
	side, frames                 int
	walk, speed, missed, divides float64
	seed                         uint64
}

func (s scene) example() Example {
	type object struct {
		x, y, vx, vy, colour float64
		track, parent, age   int
	}
	r := rand.New(rand.NewPCG(s.seed, 1))
	var alive []object
	for k := range s.side * s.side {
		alive = append(alive, object{float64(k % s.side), float64(k / s.side), s.speed * r.NormFloat64(), s.speed * r.NormFloat64(), r.Float64(), k + 1, 0, 10})
	}
	x, tracks := Example{Detections: &Detections{Position: make([][]float64, 2), Features: make([][]float64, 1)}}, len(alive)
	var seen []string
	for frame := range s.frames {
		var next []object
		for _, o := range alive {
			ready := o.age >= 10 && r.Float64() < s.divides
			if ready || r.Float64() >= s.missed {
				x.Frame, x.Position[0], x.Position[1] = append(x.Frame, float64(frame)), append(x.Position[0], o.x), append(x.Position[1], o.y)
				x.Truth.Track, x.Truth.Parent = append(x.Truth.Track, o.track), append(x.Truth.Parent, o.parent)
				x.Features[0] = append(x.Features[0], o.colour+0.003*r.NormFloat64())
				seen = append(seen, map[bool]string{true: "ready", false: "resting"}[ready || r.Float64() < 0.01])
			}
			o.x, o.y, o.age = o.x+o.vx+s.walk*r.NormFloat64(), o.y+o.vy+s.walk*r.NormFloat64(), o.age+1
			if !ready {
				next = append(next, o)
				continue
			}
			dy, dx := math.Sincos(2 * math.Pi * r.Float64())
			for _, side := range []float64{-0.2, 0.2} {
				tracks++
				next = append(next, object{o.x + side*dx, o.y + side*dy, o.vx, o.vy, o.colour, tracks, o.track, 0})
			}
		}
		alive = next
	}
	x.States, x.StateScore, _ = ScoreStates(seen)
	return x
}

// plain returns the example without its states and features.
func (s scene) plain() Example {
	x := s.example()
	x.States, x.StateScore, x.Features = nil, nil, nil
	return x
}

func TestSmallTables(t *testing.T) {
	for name, c := range map[string]struct {
		table   string
		columns Columns
		options Options
		want    []int
	}{
		"one row":          {table: "frame,x,y 0,1,1", want: []int{1}},
		"one frame":        {table: "frame,x,y 0,1,1 0,5,5", want: []int{1, 2}},
		"two rows":         {table: "t,x,y 0,10,10 1,13,10", want: []int{1, 1}},
		"standing still":   {table: "frame,x,y 0,1,1 0,5,5 1,5,5 1,1,1", want: []int{1, 2, 2, 1}},
		"all in one place": {table: "frame,x,y 0,0,0 1,0,0 2,0,0", want: []int{1, 1, 1}},
		"empty frames":     {table: "frame,x,y 0,3,3 1,4,3 2,5,3 900,6,3 901,7,3 902,8,3", want: []int{1, 1, 1, 2, 2, 2}},
		"frames by tens":   {table: "frame,x,y 20,5,3 10,4,3 0,3,3", options: Options{MaxGap: 1}, want: []int{1, 1, 1}},
		"seconds":          {table: "t,x,y 0.04,3,3 0.081,4,3 0.12,5,3 0.16,6,3", options: Options{MaxGap: 1}, want: []int{1, 1, 1, 1}},
		"depth":            {table: "frame,x,y,z 0,1,1,0 0,4,1,50 1,4,1,0 1,1,1,50", want: []int{1, 2, 1, 2}},
		"scaled depth":     {table: "frame,x,y,z 0,1,1,0 0,4,1,1 1,4,1,0 1,1,1,1", columns: Columns{Scale: []float64{1, 1, 50}}, want: []int{1, 2, 1, 2}},
		"one axis":         {table: "frame,s 0,1 0,20 1,21 1,2", columns: Columns{Position: []string{"s"}}, want: []int{1, 2, 2, 1}},
		"blinking":         {table: "frame,x,y 0,0,0 0,0,70 1,1,0 2,2,0 2,2,70 3,3,0 4,4,0 4,4,70", want: []int{1, 2, 1, 1, 2, 1, 1, 2}},
		"no gaps":          {table: "frame,x,y 0,0,0 0,0,70 1,1,0 2,2,0 2,2,70", options: Options{MaxGap: 1}, want: []int{1, 2, 1, 1, 3}},
		"short moves":      {table: "frame,x,y 0,0,0 1,1,0 2,4,0", options: Options{MaxMove: 2}, want: []int{1, 1, 2}},
		"clutter":          {table: "frame,x,y,score 0,0,0,.9 1,1,0,.9 1,50,50,.4 2,2,0,.9", want: []int{1, 1, 0, 1}},
		"logits":           {table: "frame,x,y,score 0,0,0,3 1,1,0,3 1,50,50,-1 2,2,0,3", want: []int{1, 1, 0, 1}},
		"boxes by size":    {table: "frame,left,top,width,height 0,45,40,10,20 0,46,30,20,40 1,42,30,20,40 1,49,40,10,20", want: []int{1, 2, 2, 1}},
		"corners":          {table: "frame,a,b,c,d 0,0,0,9,9 1,1,0,10,9", columns: Columns{Box: []string{"a", "b", "c", "d"}}, want: []int{1, 1}},
		"rivals": {
			table: "frame,x,y 0,0,0 1,1,0 1,1,3 2,2,0 3,3,0", options: Options{Rivals: [][]int32{{1, 2}, {2, 1, 1}}}, want: []int{1, 1, 0, 1, 1},
		},
		"own candidates": {
			table: "frame,x,y 0,0,0 0,2,0 1,0,1 1,2,1", options: Options{Links: []Link{{0, 3, math.NaN()}, {2, 1, math.NaN()}}}, want: []int{1, 2, 2, 1},
		},
		"own costs":  {table: "frame 0 0 1 1", options: Options{Links: []Link{{0, 2, 1}, {0, 3, 2}, {1, 2, 2}, {1, 3, 9}}}, want: []int{1, 2, 2, 1}},
		"own starts": {table: "frame 0 1", options: Options{Links: []Link{{0, 1, 5}}, Costs: map[string]float64{"start": 2, "end": 2}}, want: []int{1, 2}},
		"own uses":   {table: "frame,c 0,-1 0,1", columns: Columns{Cost: "c"}, options: Options{Links: []Link{}}, want: []int{1, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			tracks := run(t, read(t, c.table, c.columns), c.options)
			if !slices.Equal(tracks.Track, c.want) {
				t.Errorf("got the tracks %v, want %v", tracks.Track, c.want)
			}
			mrftest.CheckProved(t, tracks.Problem(), tracks.Result, mrftest.Optimum(tracks.Problem()))
		})
	}
}

func TestBadInput(t *testing.T) {
	const table = "frame,x,y 0,0,0 0,1,1 1,2,2"
	for want, c := range map[string]struct {
		table   string
		columns Columns
		options Options
	}{
		"line 3: column x: the value is missing": {table: "frame,x,y 0,5,5 1,,1"},
		`line 2: column y: "far" is not`:         {table: "frame,x,y 0,5,far"},
		"line 2: column height: the box has no":  {table: "frame,left,top,width,height 0,1,1,5,0"},
		`no column "y"`:                          {table: "frame,x 0,1"},
		"line 2: column s: there are 0":          {table: "frame,x,y,s 0,1,1,", columns: Columns{State: "s"}},
		"no places":                              {table: "frame,a 0,1"},
		"no detections":                          {table: "frame,x,y"},
		"each of the 2 axes":                     {table: table, columns: Columns{Scale: []float64{1, 0}}},
		"names row 3":                            {table: table, options: Options{Rivals: [][]int32{{0, 3}}}},
		"different frames":                       {table: table, options: Options{Rivals: [][]int32{{0, 2}}}},
		"both are in frame 0":                    {table: table, options: Options{Links: []Link{{0, 1, 1}}}},
		"listed twice":                           {table: table, options: Options{Links: []Link{{0, 2, 1}, {2, 0, 1}}}},
		"or none":                                {table: table, options: Options{Links: []Link{{0, 2, 1}, {1, 2, math.NaN()}}}},
		`no cost "divide"`:                       {table: table, options: Options{Costs: map[string]float64{"divide": 1}}},
		"forbid all tracks":                      {table: table, options: Options{Costs: map[string]float64{"end": inf}}},
		"features need a model":                  {table: table, columns: Columns{Features: []string{"x"}}},
	} {
		d, err := c.columns.Read(grid(t, c.table))
		if err == nil {
			_, err = Run(t.Context(), d, c.options)
		}
		wantError(t, err, want)
	}
}

func TestSimulatedScenes(t *testing.T) {
	for name, s := range map[string]scene{
		"walks":     {side: 6, frames: 30, walk: 0.04},
		"crossings": {side: 6, frames: 30, walk: 0.005, speed: 0.15},
		"misses":    {side: 6, frames: 30, walk: 0.01, speed: 0.05, missed: 0.2},
		"divisions": {side: 6, frames: 30, walk: 0.03, divides: 0.03},
	} {
		c := score(t, s.plain(), Options{Divide: s.divides > 0})
		if c.Identity.Scores().F1 < 0.96 || c.Link.Scores().F1 < 0.98 || s.divides > 0 && c.Division.Scores().F1 < 0.9 {
			t.Errorf("%s: %+v", name, c)
		}
	}
}

func TestUnitsOrderAndCoresDoNotMatter(t *testing.T) {
	x := scene{side: 6, frames: 25, walk: 0.08, missed: 0.05, divides: 0.03}.plain()
	want := run(t, x.Detections, Options{Divide: true})
	for _, unit := range []float64{0x1p-20, 0x1p20} {
		d, last := &Detections{Position: make([][]float64, 2)}, int32(len(x.Frame)-1)
		for i := range slices.Backward(x.Frame) {
			d.Frame = append(d.Frame, unit*x.Frame[i])
			for a := range d.Position {
				d.Position[a] = append(d.Position[a], unit*x.Position[a][i])
			}
		}
		options := Options{Divide: true}
		options.Solver.Workers = 3
		got := run(t, d, options)
		for k, l := range got.Links {
			got.Links[k].From, got.Links[k].To = last-l.From, last-l.To
		}
		slices.SortFunc(got.Links, byEnds)
		// The sample from which the scales come may differ a little with the order.
		if added, removed := got.Changes(want); len(added)+len(removed) > len(want.Links)/100 {
			t.Errorf("in the unit %g, %v replace %v", unit, added, removed)
		}
	}
}

func TestAConstantDepthDoesNotMatter(t *testing.T) {
	d := scene{side: 4, frames: 25, walk: 0.05, divides: 0.04}.plain().Detections
	flat := run(t, d, Options{Divide: true})
	d.Position = append(d.Position, slices.Repeat([]float64{7}, len(d.Frame)))
	if deep := run(t, d, Options{Divide: true}); !slices.Equal(deep.Links, flat.Links) {
		t.Errorf("got %v with a constant z, and %v without", deep, flat)
	}
}

func TestMergesAreDivisionsBackward(t *testing.T) {
	x := scene{side: 4, frames: 25, walk: 0.02, divides: 0.04}.plain()
	divided := run(t, x.Detections, Options{Divide: true})
	for i := range x.Frame {
		x.Frame[i] *= -1
	}
	merged := run(t, x.Detections, Options{Merge: true})
	links, err := merged.Lineage.Links(x.Detections)
	if added, removed := merged.Changes(&Tracks{Links: links}); err != nil || len(added)+len(removed) > 0 {
		t.Errorf("the lineage lacks the links %v, and adds %v: %v", added, removed, err)
	}
	if merged.OtherParent == nil || slices.Max(merged.Track) != slices.Max(divided.Track) {
		t.Errorf("forward there are %v, and backward %v", divided, merged)
	}
}

func TestLeavingAtTheBorderIsCheaper(t *testing.T) {
	x := scene{side: 7, frames: 10, walk: 0.01}.plain()
	ends := run(t, x.Detections, Options{}).graph.Nodes[end]
	if corner, middle := ends[0], ends[24]; corner > middle-1 {
		t.Errorf("an end costs %g in the corner, and %g in the middle", corner, middle)
	}
}

func TestStates(t *testing.T) {
	x := scene{side: 4, frames: 25, walk: 0.03, divides: 0.04}.example()
	x.Features = nil
	tracks := run(t, x.Detections, Options{Divide: true})
	if costs := tracks.Estimates.Costs; costs["divide:ready"] > costs["divide:resting"]-3 {
		t.Errorf("the costs do not favour dividing when ready: %v", costs)
	}
	costs := map[string]float64{"divide:*": inf, "divide:Ready": 0, "ready>ready": inf, "end:ready": inf, "ready>resting": 0}
	tracks = run(t, x.Detections, Options{Divide: true, Costs: costs})
	for _, three := range divisions(tracks.Links) {
		if tracks.State[three[0]] != "ready" || tracks.State[three[1]] != "resting" {
			t.Errorf("the rows %v divide in the states %v", three, gather(tracks.State, three[:]))
		}
	}
	if len(divisions(tracks.Links)) == 0 || tracks.Result.Status != mrf.Optimal {
		t.Errorf("got %v, %s", tracks, tracks.Result.Status)
	}
	d := read(t, "frame,x,y,s 0,0,0,on 1,1,0,ON 2,2,0,off 3,3,0, 4,4,0,on", Columns{State: "s"})
	if got := run(t, d, Options{Costs: map[string]float64{"on>off": 9}}).State; !slices.Equal(got, slices.Repeat([]string{"on"}, 5)) {
		t.Errorf("got the states %v", got)
	}
}

func TestIndexFindsTheNearest(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func() point { return point{float64(r.IntN(30)), float64(r.IntN(10)), float64(r.IntN(3))} }
	for size := range 200 {
		x, p, within := make(index, size), random(), 60*r.Float64()
		var want, got []float64
		for k := range x {
			x[k] = site{point: random(), row: int32(k)}
			if distance := p.squaredDistance(&x[k].point); distance < within {
				want = append(want, distance)
			}
		}
		x.build()
		for _, n := range x.nearest(&p, within, make([]neighbour, 3)) {
			got = append(got, n.distance)
		}
		if slices.Sort(want); !slices.Equal(got, want[:min(3, len(want))]) {
			t.Fatalf("of %d sites: got %v, want %v", size, got, want)
		}
	}
}

func TestFitRecoversAProcess(t *testing.T) {
	want := process{noise: 0.5, walk: 0.2, speed: 3, memory: 16}
	var samples []moves
	for k := range 12 {
		s := moves{steps: float64(int(1) << (k / 2)), second: k%2 == 1, count: 100}
		s.square = s.expected(want)
		samples = append(samples, s)
	}
	if got := fitProcess(samples); got.memory != want.memory || math.Abs(got.speed-want.speed) > 0.2 || math.Abs(got.surprise()-want.surprise()) > 0.03 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, scene{side: 3, frames: 5, walk: 0.1}.plain().Detections, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTextFormats(t *testing.T) {
	d := read(t, "frame,left,top,width,height 0,0,0,2,4 1,1,0,2,4 3,3,0,2,4 4,3,1,2,4 4,4,1,2,4", Columns{})
	tracks := run(t, d, Options{Divide: true, Links: []Link{{0, 1, 1}, {1, 2, 1}, {2, 3, 1}, {2, 4, 1}}})
	l, text, err := tracks.Unbroken()
	if err != nil || text != "1 0 1 0\n2 3 3 1\n3 4 4 2\n4 4 4 2\n" || !slices.Equal(l.Track, []int{1, 1, 2, 3, 4}) || !slices.Equal(l.Parent, []int{0, 0, 1, 2, 2}) {
		t.Errorf("got %v, %q, %v", l, text, err)
	}
	var mot strings.Builder
	if err := tracks.WriteMOT(&mot, d); err != nil || !strings.HasPrefix(mot.String(), "0,1,0,0,2,4,1,-1,-1,-1\n1,1,1,0,2,4,1,-1,-1,-1\n") {
		t.Errorf("got %q, %v", mot.String(), err)
	}
}

func FuzzTable(f *testing.F) {
	f.Add("frame,x,y,score 0,0,0,1 1,1e30,0,0 1,1,1,.5 7,1,1,.5")
	f.Add("t,left,top,width,height 0,0,0,1e-30,1 1e-9,1,1,1e20,1 5,0,0,1,1")
	f.Add("frame,x,y 0,0,0 1,1e-170,0 2,1e-160,0 2,5,1e-300")
	f.Fuzz(func(t *testing.T, text string) {
		g, err := data.ReadGrid(strings.NewReader(strings.ReplaceAll(text, " ", "\n")), "t.csv", Columns{}.Wanted())
		var d *Detections
		if err == nil {
			d, err = Columns{}.Read(g)
		}
		if err != nil || d.check() != nil || d.Position == nil {
			return
		}
		if _, err := run(t, d, Options{Divide: true, Merge: true}).Lineage.Links(d); err != nil {
			t.Error(err)
		}
	})
}
