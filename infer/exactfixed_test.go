package infer_test

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"mrfopt/infer"
	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
)

// TestExactProvesReferenceModels runs when the UAI models and their optima lie beside the project.
func TestExactProvesReferenceModels(t *testing.T) {
	folder := mrftest.Shared(t, "data/uai")
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Fields(line)
		want, _ := strconv.ParseFloat(fields[2], 64)
		result := solve(t, readModel(t, filepath.Join(folder, fields[0])), infer.Settings{})
		if result.Status != mrf.Optimal || math.Abs(result.Energy-want) > 1e-6 || result.Backend != "none" {
			t.Errorf("%s: %s with energy %v on backend %s; the optimum is %v", fields[0], result.Status, result.Energy, result.Backend, want)
		}
	}
}
