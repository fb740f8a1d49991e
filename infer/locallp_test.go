package infer_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/uai"
)

// TestLocalLPOfReferenceModels runs when the UAI models and their LP values lie beside the project.
func TestLocalLPOfReferenceModels(t *testing.T) {
	folder, largest := mrftest.Shared(t, "data/uai"), mrftest.Size[int64](1<<16, 1<<20)
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	lp := infer.Settings{Method: infer.LPLocal}
	mrftest.Require(t, lp.Check())
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Fields(line)
		path := filepath.Join(folder, fields[0])
		if info, err := os.Stat(path); err == nil && info.Size() > largest {
			continue
		}
		p := readModel(t, path)
		want, _ := strconv.ParseFloat(fields[1], 64)
		for _, settings := range []infer.Settings{lp, slaves(t, "factors"), slaves(t, "trees")} {
			if got := solve(t, p, settings).LowerBound; math.Abs(got-want) > 1e-6*max(1, math.Abs(want)) {
				t.Errorf("%s: %s gives %v, not %v", fields[0], settings.Method, got, want)
			}
		}
	}
}

func readModel(t *testing.T, path string) *mrf.Problem {
	open := func(path string) *bytes.Reader {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.NewReader(text)
	}
	p, err := uai.Read(open(path), path, uai.ScaleOf(path))
	if evidence := uai.FindEvidence(path); err == nil && evidence != "" {
		_, err = uai.Observe(p, open(evidence), evidence)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}
