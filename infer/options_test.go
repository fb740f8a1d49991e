package infer_test

import (
	"cmp"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/native"
	"mrfopt/infer"
	"mrfopt/infer/decompose"
)

func TestAMethodRefusesTheOptionsOfOthers(t *testing.T) {
	for _, test := range []struct {
		option   string
		settings infer.Settings
		takers   []infer.Method
	}{
		{"literal", infer.Settings{Literal: true}, []infer.Method{infer.MILP, infer.LPW, infer.LPM, infer.LPWBranch}},
		{"slaves", infer.Settings{Slaves: []decompose.Kind{decompose.Trees}}, []infer.Method{infer.DD}},
		{"steps", infer.Settings{Steps: 3}, []infer.Method{infer.LPWBranch, infer.CCCP}},
		{"start", infer.Settings{Start: infer.StartRandom, Seed: 2}, []infer.Method{infer.CCCP}},
		{"trace", infer.Settings{Trace: func(infer.Step) {}}, []infer.Method{infer.CCCP}},
	} {
		for _, method := range infer.Methods() {
			test.settings.Method = method
			err := test.settings.Check()
			refused := err != nil && strings.Contains(err.Error(), test.option+" needs the method")
			if refused == slices.Contains(test.takers, method) {
				t.Errorf("%s with %s: got %v", method, test.option, err)
			}
			if err := test.settings.WithOptionsOf(method).Check(); err != nil && !errors.Is(err, backend.ErrUnavailable) {
				t.Errorf("%s with its own options: got %v", method, err)
			}
		}
	}
	both := infer.Settings{Steps: 3, Literal: true}
	if kept := both.WithOptionsOf(infer.Auto, infer.CCCP); kept.Steps != 3 || kept.Literal {
		t.Errorf("cccp got %+v", kept)
	}
	if err := (infer.Settings{Method: infer.CCCP, Seed: 2}).Check(); err == nil {
		t.Error("a seed with no random start passed")
	}
}

func TestAProofRefusesABackendWithNoLP(t *testing.T) {
	for _, method := range []infer.Method{"", infer.Auto, infer.Exact} {
		err := infer.Settings{Method: method, Backend: native.Backend{}}.Check()
		if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "use highs, scip or lpsolve") {
			t.Errorf("method %q: got %v", method, err)
		}
	}
}

func TestTimeLimitSpellings(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, "0.25": time.Second / 4, "1m30s": 90 * time.Second, "1e-12": 1,
		"none": infer.NoTimeLimit, "0": infer.NoTimeLimit, "inf": infer.NoTimeLimit,
	} {
		if got, err := infer.ParseSettings([][2]string{{"time_limit", text}}, nil); err != nil || got.TimeLimit != want {
			t.Errorf("%s gave %v, %v", text, got.TimeLimit, err)
		}
	}
}

func TestEveryOptionIsReadAndAllButLogsAreInTheSignature(t *testing.T) {
	samples := map[string]string{"": "true", "NAME=VALUE": "a=b", "size": "2GiB"}
	for _, option := range infer.Options() {
		parse := func(text string) (infer.Settings, error) {
			return infer.ParseSettings([][2]string{{"start", "random"}, {option.Name, text}}, io.Discard, infer.Methods()...)
		}
		usual := infer.Settings{Method: infer.Auto, Start: infer.StartRandom, Seed: 1}
		text := cmp.Or(samples[option.Value], "3")
		if option.Choices != nil {
			text = strings.ToUpper(option.Choices[1])
		}
		got, err := parse(text)
		isLog := option.Name == "trace" || option.Name == "backend_log"
		if err != nil || reflect.DeepEqual(got, usual) || slices.Equal(got.Signature(), usual.Signature()) != isLog {
			t.Errorf("%s=%s gave %v and the error %v", option.Name, text, got.Signature(), err)
		}
		if _, err := parse("-1"); err == nil || !strings.HasPrefix(err.Error(), option.Name+` is "-1": expected`) {
			t.Errorf("%s=-1 gave the error %v", option.Name, err)
		}
		if option.Default != "" && option.Name != "start" {
			if got, _ := parse(option.Default); !slices.Equal(got.Signature(), usual.Signature()) {
				t.Errorf("the default of %s changes the signature to %v", option.Name, got.Signature())
			}
		}
	}
}
