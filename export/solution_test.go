package export_test

import (
	"math"
	"strings"
	"testing"

	"mrfopt/export"
)

func FuzzReadSolution(f *testing.F) {
	for _, text := range []string{
		"Optimal - objective value 1\n**  0 x0  1  0", "Model status\nOptimal\nx0 1\n# Dual solution values\nx0 2",
		`<variable name="x0" index="0" value="1e-9"/>`, "\ufeffX0;1\r\n", "x0", "x0 inf",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		notes, err := export.ReadSolution(strings.NewReader(text), func(name string) bool { return name == "x0" }, func(name string, value float64) error {
			if name != "x0" || math.IsNaN(value) || math.IsInf(value, 0) {
				t.Errorf("it set %s to %v", name, value)
			}
			return nil
		})
		if err != nil && !strings.HasPrefix(err.Error(), "line ") || !strings.Contains(notes, export.StatusOf(notes)) {
			t.Errorf("the error is %v, and the notes %q", err, notes)
		}
	})
}
