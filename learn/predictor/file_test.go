package predictor_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/exchange/files"
	"mrfopt/learn/predictor"
)

func fixture(t testing.TB, name string) string {
	packed, err := os.ReadFile("testdata/version-1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(files.NewText(bytes.NewReader(packed)))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func predict(t *testing.T, p *predictor.Predictor, table string) ([]predictor.Answer, error) {
	set := p.NewSet()
	if err := set.Read(strings.NewReader(table), "data"); err != nil {
		return nil, err
	}
	return p.Predict(t.Context(), set, set.Frames, infer.Settings{}, nil)
}

// The first release made these models and their answers. They are never made again: stored models must keep their
// meaning. people.csv uses every measure of that release, and the others have names that now compare differently.
func TestVersion1ModelsKeepTheirAnswers(t *testing.T) {
	for _, name := range []string{"people.csv", "words.csv", "tracks.csv", "cells.csv", "letters.txt", "graphs.jsonl"} {
		t.Run(name, func(t *testing.T) {
			p, err := predictor.Read(strings.NewReader(fixture(t, name+".model.gz")), "model")
			if err != nil {
				t.Fatal(err)
			}
			answers, err := predict(t, p, fixture(t, name))
			if err != nil {
				t.Fatal(err)
			}
			var table, model bytes.Buffer
			if err := p.WriteTable(&table, answers, ','); err != nil || table.String() != fixture(t, name+".predicted") {
				t.Errorf("the error is %v, and the table:\n%s", err, &table)
			}
			stored := json.NewDecoder(strings.NewReader(fixture(t, name+".answers")))
			for _, got := range answers {
				var want struct{ Energy float64 }
				if err := stored.Decode(&want); err != nil || math.Abs(got.Energy-want.Energy) > 1e-9 {
					t.Errorf("got %+v, want %+v (%v)", got, want, err)
				}
			}
			if err := p.Write(&model); err != nil {
				t.Fatal(err)
			}
			if again, err := predictor.Read(&model, "copy"); err != nil || !reflect.DeepEqual(again, p) {
				t.Errorf("writing and reading changes the model: %v", err)
			}
		})
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	model := fixture(t, "people.csv.model.gz")
	swap := func(from, to string) string { return strings.Replace(model, from, to, 1) }
	for want, text := range map[string]string{
		"is damaged":        model[:len(model)/2],
		"not a model":       `{"unary": [[0]]}`,
		"update mrfopt":     swap(`"version":1`, `"version":3`),
		"lacks its encoder": swap(`"encoder"`, `"other"`),
		"do not fit":        swap(`["queue",`, `[`),
		"its shape needs":   swap(`"weights":[`, `"weights":[0,`),
		`"hue" is unknown`:  swap(`"aspect"`, `"hue"`),
	} {
		if _, err := predictor.Read(strings.NewReader(text), "m"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// FuzzReadAndPredict checks that whatever opens can be used without a panic.
func FuzzReadAndPredict(f *testing.F) {
	f.Add(`{"format":"mrfopt-model","version":1,"input":"table","columns":{"position":["x","y"],"features":["f"]},
		"encoder":{"graph":"latent","max_degree":1,"neighbours":1,"labels":["a"],"nodes":[{"name":"f","kind":"dense","scale":1}],
		"pair_measures":[{"name":"distance","knots":[0,1]}]},
		"model":{"labels":1,"node_features":2,"pair_features":3,"clique_features":1,"max_degree":1,"weights":[1,2,-3,4,5,6,7,8,-9,1,2,3,4,5]}}`,
		"frame,x,y,f,group,label\n1,0,0,1,1,a\n1,1,0,2,1,b\n1,2,2,,,\n")
	f.Add(`{"format":"mrfopt-model","version":2,"input":"table","columns":{"position":["x","y"],"angle":"f"},
		"encoder":{"graph":"observed","max_degree":2,"neighbours":2,"labels":["a"],"groups":true,"pair_scale":1,"forbidden":[],
		"pair_measures":[{"name":"detour","knots":[0,1],"ramps":true},{"name":"rank","knots":[0,1],"by":{"name":"facing","knots":[0,1]}}]},
		"model":{"labels":1,"node_features":1,"pair_features":6,"clique_features":1,"max_degree":2,"groups":true,
		"weights":[1,2,-3,4,5,6,7,8,-9,1,2,3,-4,5,-6,-7,8,9,1,2,3,-14]}}`, "frame,x,y,f\n1,0,0,1\n1,1,0,2\n1,2,2,\n")
	f.Fuzz(func(t *testing.T, model, table string) {
		p, err := predictor.Read(strings.NewReader(model), "m")
		if err != nil {
			return
		}
		if answers, err := predict(t, p, table); err == nil {
			_, _ = p.Score(answers)
			if err := p.WriteTable(io.Discard, answers, ','); err != nil {
				t.Fatal(err)
			}
		}
	})
}
