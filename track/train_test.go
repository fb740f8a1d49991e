package track

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"mrfopt/learn"
	"mrfopt/learn/metrics"
)

func train(t *testing.T, x Example, epochs int) *Model {
	t.Helper()
	m, err := Train(t.Context(), []Example{x}, Options{}, learn.Settings{Epochs: epochs})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTrainingUsesFeatures(t *testing.T) {
	crowd := func(seed uint64) Example {
		x := scene{side: 6, frames: 25, walk: 0.22, seed: seed}.example()
		x.States, x.StateScore = nil, nil
		return x
	}
	usual := score(t, scene{side: 6, frames: 25, walk: 0.22, seed: 2}.plain(), Options{}).Link.Scores().F1
	for _, labelled := range []int{36, 12} {
		x := crowd(1)
		for i, track := range x.Truth.Track {
			if track > labelled {
				x.Truth.Track[i] = Unknown
			}
		}
		if got := score(t, crowd(2), Options{Model: train(t, x, 0)}).Link.Scores().F1; 1-got > (1-usual)/2 {
			t.Errorf("with %d tracks labelled, the link F1 goes from %.3f to %.3f", labelled, usual, got)
		}
	}
}

func TestTrainingLearnsStatesAndDivisions(t *testing.T) {
	s := scene{side: 4, frames: 25, walk: 0.03, divides: 0.04}
	m := train(t, s.example(), 2)
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	text := file.String()
	if again, err := ReadModel(&file, "m.json"); err != nil || !reflect.DeepEqual(again, m) {
		t.Fatalf("read back %+v, %v", again, err)
	}
	s.seed++
	if c := score(t, s.example(), Options{Model: m}); c.Division.Scores().F1 < 0.9 || m.Weights["divide:ready"] > m.Weights["divide:resting"]-3 {
		t.Errorf("got %+v with the weights %v", c, m.Weights)
	}
	for want, damaged := range map[string]string{
		"update mrfopt":    strings.Replace(text, `"version": 1`, `"version": 9`, 1),
		"not a model file": text[:len(text)/2],
		"lacks the weight": strings.Replace(text, "link.move", "link.mood", 1),
		"the model knows":  strings.ReplaceAll(text, "ready", "eager"),
	} {
		m, err := ReadModel(strings.NewReader(damaged), "m.json")
		if err == nil {
			_, err = Run(t.Context(), s.example().Detections, Options{Model: m})
		}
		wantError(t, err, want)
	}
}

func TestOneLabelledDaughterShowsThatTracksDivide(t *testing.T) {
	x, err := TruthColumns{"truth", "mother"}.Read(grid(t, "frame,x,y,truth,mother 0,5,5,1,0 1,5,6,1,0 2,3,6,2,1 2,7,6,,"), Columns{})
	if err != nil || !train(t, x, 1).Divide {
		t.Errorf("the model does not divide; the error is %v", err)
	}
}

func TestCounts(t *testing.T) {
	table := grid(t, "frame,x,y,a,pa,b,pb 0,0,0,m,,1,0 1,0,0,m,,1,0 2,0,0,l,m,2,1 2,0,0,r,m,3,1 3,0,0,l,m,3,1 3,0,0,0,,2,1 4,0,0,,,2,1")
	x, err := TruthColumns{"a", "pa"}.Read(table, Columns{})
	found, _ := ReadLineage(table, "b", "pb")
	var c Counts
	if err == nil {
		err = c.Add(t.Context(), x.Detections, x.Truth, found)
	}
	want := Counts{metrics.Counts{Predicted: 6, True: 5, Both: 4}, metrics.Counts{Predicted: 5, True: 4, Both: 3}, metrics.Counts{Predicted: 1, True: 1, Both: 1}}
	if err != nil || c != want {
		t.Errorf("got %+v, %v; want %+v", c, err, want)
	}
	x, _ = TruthColumns{Track: "a"}.Read(grid(t, "frame,x,y,a 0,0,0,7 0,1,1,7"), Columns{})
	_, err = x.Truth.Links(x.Detections)
	wantError(t, err, "line 3: its track")
}

func TestCrossValidationScoresEveryRowOnce(t *testing.T) {
	x := scene{side: 3, frames: 12, walk: 0.02}.plain()
	for _, examples := range [][]Example{{x}, {x, x, x}} {
		c, err := CrossValidate(t.Context(), examples, 3, Options{}, learn.Settings{Epochs: 2})
		if rows := len(examples) * len(x.Frame); err != nil || c.Identity != (metrics.Counts{Predicted: rows, True: rows, Both: rows}) {
			t.Errorf("%d videos: %+v, %v", len(examples), c, err)
		}
	}
}
