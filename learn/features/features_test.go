package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mrfopt/learn"
	"mrfopt/learn/data"
)

func load(t *testing.T, columns data.Columns, text string) *data.Set {
	t.Helper()
	set := &data.Set{Columns: columns}
	if err := set.Read(strings.NewReader(text), "in"); err != nil {
		t.Fatal(err)
	}
	return set
}

func encode(t *testing.T, set *data.Set, options Options) (*Encoder, []learn.Sample) {
	t.Helper()
	train, _ := data.Select(set.Frames, "train")
	e, err := Fit(set, train, options)
	if err != nil {
		t.Fatal(err)
	}
	samples, err := e.Samples(t.Context(), set, set.Frames, 0)
	if err == nil {
		_, err = learn.NewTraining(t.Context(), e.Shape(), samples, learn.Settings{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return e, samples
}

var placed = data.Columns{Position: []string{"x", "y"}, Features: []string{"f"}}

func TestGraphs(t *testing.T) {
	set := load(t, placed, "frame,x,y,f,group,label\n1,0,0,1,1,a\n1,5,0,2,2,b\n1,1,0,3,1,b\n1,1,1,4,1,a\n")
	for graph, want := range map[Graph]string{
		None: "", Chain: "01 12 23 ", Grid: "02 23 ", Tree: "02 12 23 ", Full: "01 02 12 03 13 23 ",
		Latent: "02? 12? 23? ", Observed: "02?! 12? 23?! ",
	} {
		e, samples := encode(t, set, Options{Graph: graph, Neighbours: 1, PairInputs: true, Scene: true})
		got := ""
		for _, pair := range samples[0].Pairs {
			got += fmt.Sprintf("%d%d%s%s ", pair.I, pair.J, map[bool]string{true: "?"}[pair.Optional], map[bool]string{true: "!"}[pair.Present])
		}
		if got != want || e.Groups != graph.Unknown() || e.SceneLabels[samples[0].Scene.Label] != "a" {
			t.Errorf("%s: the pairs are %q, not %q, in %+v", graph, got, want, e)
		}
	}
}

func TestWindow(t *testing.T) {
	set := load(t, data.Columns{Position: placed.Position, Categories: []string{"c"}}, "frame,x,y,c,label\n1,0,0,k,a\n1,1,0,k,b\n1,0,1,k,b\n")
	for graph, want := range map[Graph][]int32{Grid: {0, 4, 5, 7}, Chain: {0, 1, 2, 3}} {
		_, samples := encode(t, set, Options{Graph: graph, Window: 1})
		if got := samples[0].Nodes[1].Features.Index; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the features are %v", graph, got)
		}
	}
}

func TestInputsAreScaledByTrainingDataAlone(t *testing.T) {
	set := load(t, data.Columns{Features: []string{"f"}, Scores: []string{"p"}, Categories: []string{"c"}},
		"split,frame,p,f,c,label\ntrain,1,0.1,10,u,10\ntrain,1,0.9,30,u,9\ntest,2,0.9,1000,new,unseen\ntest,2,0.1,,u,9\n")
	e, samples := encode(t, set, Options{Graph: None})
	if !reflect.DeepEqual(e.Labels, []string{"9", "10"}) || !e.Nodes[0].Log || samples[1].Nodes[0].Label != learn.Ignored {
		t.Errorf("the encoder is %+v", e)
	}
	if got := fmt.Sprintf("%.3v %.3v", samples[1].Nodes[0].Features, samples[1].Nodes[1].Features); got != "{[000 001 002] [1 1 98]} {[000 001 003] [1 -1 1]}" {
		t.Errorf("the features are %s", got)
	}
}

func TestCategoriesKeepTheirCase(t *testing.T) {
	set := load(t, data.Columns{Categories: []string{"c"}}, "split,frame,c,label\ntrain,1,US,a\ntrain,1,us,b\ntrain,1,True,b\ntrain,1,2,b\n"+
		"test,1,us,a\ntest,1,Us,a\ntest,1,TRUE,a\ntest,1,2.0e+00,a\n")
	_, samples := encode(t, set, Options{Graph: None})
	var got [][]int32
	for _, node := range samples[1].Nodes {
		got = append(got, node.Features.Index[1:])
	}
	if fmt.Sprint(got) != "[[2] [] [3] [4]]" {
		t.Errorf("the features are %v", got)
	}
}

func TestMeasures(t *testing.T) {
	set := load(t, data.Columns{Position: placed.Position, Track: "id", Pose: "pose"},
		"frame,id,x,y,pose\n10,1,2,0,right\n10,2,2,3,back\n0,1,0,0,1\n0,2,0,3,7\n20,1,4,0,1\n20,2,4,3,7\n")
	people := new(Encoder).bodies(set)[set.Frames[0]]
	pair := pairSubject(&people[0], &people[1], longSpan)
	want := map[string]float64{
		"pose": 0, "pose from front": 2, "speed": 0.2, "drift": 0.2, "drift in x": 0.2, "drift in y": 0, "drift ahead": 0.2, "growth": 0,
		"aspect": math.NaN(), "distance": 3, "depth": 0, "relative pose": 2, "facing": 0, "facing each other": 1,
		"relative velocity": 0, "relative drift": 0, "joint drift": 0.4, "mean distance": 3, "range of distance": 0,
		"lasting drift": 0.2, "lasting drift in x": 0.2, "greatest drift": 0.2, "lasting heading in x": 1, "in file": 1,
		"recent facing away": -1, "lasting facing away": -1, "lasting distance": 3, "greatest distance": 3,
		"linkage": 3, "head count": 2, "elbow room": 6,
	}
	for _, all := range [][]formula{nodeFormulas, pairFormulas} {
		for _, f := range all {
			if got := f.value(&pair); math.Abs(got-want[f.name]) > 1e-9 || math.IsNaN(got) != math.IsNaN(want[f.name]) {
				t.Errorf("%s is %v, not %v", f.name, got, want[f.name])
			}
		}
	}
	var v learn.Vector
	distance := Measure{Name: "distance", Knots: []float64{0, 2, 6}}
	measures, _ := bindMeasures([]Measure{distance, {Name: "relative pose", Knots: []float64{0, 4}, By: &distance}, {Name: "distance", Knots: distance.Knots, Ramps: true}}, pairFormulas)
	measure(&v, 10, measures, &pair)
	if fmt.Sprint(v) != "{[11 12 14 15 17 18 19 20] [0.75 0.25 0.375 0.125 0.375 0.125 0.25 -0.125]}" {
		t.Errorf("a distance of 3 gives %v", v)
	}
}

func TestMeasuresOfTheCrowd(t *testing.T) {
	set := load(t, data.Columns{Position: placed.Position, Track: "id"}, "frame,id,x,y\n1,1,0,0\n1,2,4,0\n1,3,1,0\n2,1,0,0\n3,1,0,0\n3,2,4,0\n4,2,4,0\n")
	people := new(Encoder).bodies(set)[set.Frames[0]]
	pair := pairSubject(&people[0], &people[1], longSpan)
	if pair.rank() != 1 || pair.detour() != 4.0/3 || pair.lasting.overlap != 0.5 {
		t.Errorf("the rank is %v, the detour %v and the overlap %v", pair.rank(), pair.detour(), pair.lasting.overlap)
	}
	if pair.linkage() != 3 || pair.elbowRoom() != 1+3 {
		t.Errorf("the linkage is %v, and the elbow room %v", pair.linkage(), pair.elbowRoom())
	}
}

func TestMutualMeasuresAreTheSameFromBothEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	text := "frame,id,x,y,w,h,pose\n"
	for row := range 600 {
		if random.IntN(5) > 0 {
			text += fmt.Sprintln(row/12, row%12, random.Float64(), random.Float64(), 1, 1+random.Float64(), random.IntN(9))
		}
	}
	set := load(t, data.Columns{Box: []string{"x", "y", "w", "h"}, BoxSized: true, Track: "id", Pose: "pose"}, strings.ReplaceAll(text, " ", ","))
	for _, people := range new(Encoder).bodies(set) {
		for _, f := range pairFormulas {
			there, back := pairSubject(&people[0], &people[1], longSpan), pairSubject(&people[1], &people[0], f.reach)
			x, y := f.value(&there), f.value(&back)
			if f.mutual && (math.Abs(x-y) > 1e-12 || math.IsNaN(x) != math.IsNaN(y)) {
				t.Fatalf("%s is %v from one end, and within its reach %v from the other", f.name, x, y)
			}
		}
	}
}

func TestAnglesAgreeWithPoses(t *testing.T) {
	text := "frame,x,y,pose,radians,degrees,label\n"
	for k := range 16 {
		text += fmt.Sprintf("%d,%d,%d,%d,%v,%d,%d\n", k/4, k%3, k%5, 1+k%8, float64(k-8)*math.Pi/4, 45*k, k%2)
	}
	values := func(columns data.Columns) (all []float64) {
		columns.Position = placed.Position
		set := load(t, columns, text+"4,0,0,0,,NA,1\n4,1,1,0,,NA,1\n")
		people := new(Encoder).bodies(set)
		for _, f := range set.Frames {
			pair := pairSubject(&people[f][0], &people[f][1], longSpan)
			for _, formula := range slices.Concat(nodeFormulas, pairFormulas) {
				all = append(all, formula.value(&pair))
			}
		}
		return all
	}
	want := values(data.Columns{Pose: "pose"})
	for _, columns := range []data.Columns{{Angle: "radians"}, {Angle: "degrees", Degrees: true}} {
		if !slices.EqualFunc(values(columns), want, func(x, y float64) bool { return math.Abs(x-y) < 1e-9 || math.IsNaN(x) && math.IsNaN(y) }) {
			t.Errorf("%s differ from poses", columns.Angle)
		}
	}
	set := &data.Set{Columns: data.Columns{Angle: "degrees"}}
	if err := set.Read(strings.NewReader(text), "in"); err == nil || !strings.Contains(err.Error(), "option degrees") {
		t.Errorf("got %v", err)
	}
}

func TestTransitions(t *testing.T) {
	chains := func(words ...string) *data.Set {
		text := "frame,f,label\n"
		for k, word := range words {
			for _, label := range word {
				text += fmt.Sprintf("%d,1,%c\n", k, label)
			}
		}
		return load(t, data.Columns{Features: placed.Features}, text)
	}
	words := []string{"OBIO", "BIIB", "BBOO", "BI"}
	few, many := chains(words...), chains(slices.Repeat(words, 20)...)
	const bio = "[[-1 1] [2 1]]" // I neither starts nor follows O.
	for _, c := range []struct {
		set  *data.Set
		rule Transitions
		want string
	}{{few, "", "[]"}, {few, SeenTransitions, bio}, {many, "", bio}, {many, AllTransitions, "[]"}} {
		_, samples := encode(t, c.set, Options{Graph: Chain, Transitions: c.rule})
		if fmt.Sprint(samples[0].Forbidden) != c.want {
			t.Errorf("%q on %d chains forbids %v", c.rule, len(samples), samples[0].Forbidden)
		}
	}
}

func TestImpossibleModelsAreRefused(t *testing.T) {
	const text = "frame,x,y,f,label\n1,0,0.5,1,a\n1,5,0,2,b\n"
	for want, given := range map[string]struct {
		columns data.Columns
		options Options
	}{
		"needs groups":     {placed, Options{Graph: Observed}},
		"whole position":   {placed, Options{Graph: Grid}},
		"a window needs":   {placed, Options{Window: 1}},
		"tree needs boxes": {data.Columns{Features: placed.Features}, Options{Graph: Tree}},
		"no features":      {},
		"nothing to learn": {data.Columns{Ignore: []string{"a", "b"}}, Options{}},
		"to be ignored":    {data.Columns{Ignore: []string{"c"}}, Options{}},
		"two labels":       {data.Columns{Ignore: []string{"a"}}, Options{}},
	} {
		set := load(t, given.columns, text)
		e, err := Fit(set, set.Frames, given.options)
		if err == nil {
			_, err = e.Samples(t.Context(), set, set.Frames, 0)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Recordings number their frames at different rates, which must not matter where velocities are given.
func TestGivenVelocitiesDoNotDependOnFrameNumbers(t *testing.T) {
	film := func(step int) *data.Set {
		random := rand.New(rand.NewPCG(3, 4))
		text := "frame,person,x,y,vx,vy,label"
		for k := range 60 {
			vx := fmt.Sprint(random.Float64())
			if k%7 == 0 {
				vx = "NA"
			}
			text += fmt.Sprintf("\n%d,%d,%f,%f,%s,%f,%d", step*(k/3), k%3, random.Float64(), random.Float64(), vx, random.Float64(), k%2)
		}
		return load(t, data.Columns{Track: "person", Position: []string{"x", "y"}, Velocity: []string{"vx", "vy"}}, text)
	}
	e, want := encode(t, film(1), Options{Graph: Full})
	if !slices.ContainsFunc(e.NodeMeasures, func(m Measure) bool { return m.Name == "drift" }) {
		t.Fatalf("there is no drift among %v", e.NodeMeasures)
	}
	slower := film(10)
	// A model stored without the mark takes its drift from places and times.
	for _, given := range []bool{true, false} {
		e.GivenVelocities = e.GivenVelocities && given
		got, err := e.Samples(t.Context(), slower, slower.Frames, 0)
		if err != nil {
			t.Fatal(err)
		}
		same := slices.EqualFunc(got, want, func(a, b learn.Sample) bool {
			return reflect.DeepEqual(a.Nodes, b.Nodes) && reflect.DeepEqual(a.Pairs, b.Pairs)
		})
		if same != given {
			t.Errorf("with GivenVelocities %v, the features are the same: %v", given, same)
		}
	}
}
