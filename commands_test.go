package mrfopt_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mrfopt"
	"mrfopt/batch"
	"mrfopt/bench"
	"mrfopt/export"
	"mrfopt/formulation"
	"mrfopt/infer"
	"mrfopt/learn/data"
	"mrfopt/learn/predictor"
	"mrfopt/mrf"
	"mrfopt/mrf/generate"
	"mrfopt/mrf/mrfjson"
	"mrfopt/picture"
)

// workshop is a folder with the command in it, where later commands use the outputs of earlier ones.
type workshop struct{ folder string }

func (w workshop) run(b *testing.B, line string) {
	b.Helper()
	command := exec.CommandContext(b.Context(), filepath.Join(w.folder, "mrfopt"), strings.Fields(line)...)
	command.Dir = w.folder
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("mrfopt %s: %v\n%s", line, err, output)
	}
}

func (w workshop) open(b *testing.B, name string) io.Reader {
	b.Helper()
	content, err := os.ReadFile(filepath.Join(w.folder, name))
	if err != nil {
		b.Fatal(err)
	}
	return bytes.NewReader(content)
}

// compare reports the least time of a command, with its files, and of the Go call that does its work in memory.
func (w workshop) compare(b *testing.B, name, line string, call func(b *testing.B) error) {
	b.Run(name, func(b *testing.B) {
		command, inGo := time.Hour, time.Hour
		for b.Loop() {
			began := time.Now()
			w.run(b, line)
			command, began = min(command, time.Since(began)), time.Now()
			if err := call(b); err != nil {
				b.Fatal(err)
			}
			inGo = min(inGo, time.Since(began))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(1000*command.Seconds(), "command-ms")
		b.ReportMetric(1000*inGo.Seconds(), "go-ms")
	})
}

// BenchmarkCommands times every command beside its Go call. Select no single case: each needs those before it.
func BenchmarkCommands(b *testing.B) {
	w := workshop{b.TempDir()}
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", w.folder, "./cmd/mrfopt").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	w.compare(b, "backends", "backends", func(*testing.B) error {
		for _, backend := range infer.Backends() {
			_, _ = backend.Load() // The command lists a missing one too.
		}
		return nil
	})
	seed := uint64(time.Now().Unix())
	for _, nodes := range []int{20, 1000} {
		w.problemCommands(b, generate.Spec{Family: generate.Linear, Nodes: nodes, Labels: 5, MaxDegree: 2, Seed: seed})
	}
	w.run(b, fmt.Sprintf("generate crowd -n 6 --count 50000 --seed %d -o frames.jsonl", seed))
	w.compare(b, "solve-batch", "solve frames.jsonl -o results.jsonl", func(b *testing.B) error {
		_, err := batch.Run(b.Context(), batch.JSON(w.open(b, "frames.jsonl"), ""), batch.Options{}, batch.Lines(io.Discard))
		return err
	})
	for _, clips := range []int{4, 100} {
		w.learningCommands(b, clips, seed)
	}
}

func (w workshop) problemCommands(b *testing.B, spec generate.Spec) {
	var p *mrf.Problem
	var result mrf.Result
	compare := func(name, line string, call func(*testing.B) error) {
		w.compare(b, fmt.Sprintf("%s-n%d", name, spec.Nodes), line, call)
	}
	compare("generate", fmt.Sprintf("generate linear -n %d --seed %d -o p.json", spec.Nodes, spec.Seed), func(*testing.B) (err error) {
		p, err = generate.Problem(spec)
		return err
	})
	compare("convert", "convert p.json -o copy.jsonl", func(b *testing.B) error {
		read, err := mrfjson.NewReader(w.open(b, "p.json"), "").Next()
		if err != nil {
			return err
		}
		return mrfjson.Write(io.Discard, read)
	})
	compare("solve", "solve p.json -o result.jsonl", func(b *testing.B) (err error) {
		result, err = mrfopt.Solve(b.Context(), p, infer.Settings{})
		return err
	})
	compare("bench", "bench p.json -m dual", func(b *testing.B) error {
		if measured := bench.Measure(b.Context(), p, infer.Settings{Method: infer.Dual, Workers: 1}, 1); measured.Error != "" {
			return errors.New(measured.Error)
		}
		return nil
	})
	compare("draw", "draw p.json --result result.jsonl -o p.svg", func(*testing.B) error {
		figure, err := picture.Solution(p, &result)
		if err != nil {
			return err
		}
		return figure.Write(io.Discard, "svg")
	})
	compare("export", "export p.json -m lp-star -o p.mps", func(b *testing.B) error {
		form, err := formulation.Build(b.Context(), p, formulation.Star)
		if err != nil {
			return err
		}
		return export.Write(io.Discard, form.Program, form.Names(), export.MPS)
	})
}

func (w workshop) learningCommands(b *testing.B, clips int, seed uint64) {
	w.run(b, fmt.Sprintf("generate people --clips %d --seed %d -o people.csv", clips, seed))
	set := &data.Set{Columns: data.Columns{
		Frame: []string{"clip", "frame"}, Track: "person", Position: []string{"x", "y"}, Pose: "pose", Scores: []string{"p_*"},
	}}
	if err := set.Read(w.open(b, "people.csv"), "people.csv"); err != nil {
		b.Fatal(err)
	}
	var model *predictor.Predictor
	compare := func(name, line string, call func(*testing.B) error) {
		w.compare(b, fmt.Sprintf("%s-%dframes", name, len(set.Frames)), line+" --subset all", call)
	}
	compare("train", "train people.csv --frame clip,frame --track person --position x,y --pose pose --scores p_* -o model.json",
		func(b *testing.B) (err error) {
			model, err = predictor.Fit(b.Context(), set, set.Frames, predictor.Recipe{})
			return err
		})
	predict := func(b *testing.B) ([]predictor.Answer, error) {
		return model.Predict(b.Context(), set, set.Frames, infer.Settings{}, nil)
	}
	compare("predict", "predict model.json people.csv -o predicted.csv", func(b *testing.B) error {
		_, err := predict(b)
		return err
	})
	compare("evaluate", "evaluate model.json people.csv", func(b *testing.B) error {
		answers, err := predict(b)
		if err == nil {
			_, err = model.Score(answers)
		}
		return err
	})
}
