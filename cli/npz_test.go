package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	npyz "codeberg.org/sbinet/npyio/npz"
)

func TestResultsHaveTheBatchAxisOfTheInput(t *testing.T) {
	folder := t.TempDir()
	input, output := filepath.Join(folder, "in.npz"), filepath.Join(folder, "out.npz")
	lone := [][]float64{{1, 0}, {0, 1}}
	for _, test := range []struct {
		unary any
		shape []int
	}{{lone, []int{2}}, {[][][]float64{lone}, []int{1, 2}}, {[][][]float64{lone, lone, lone}, []int{3, 2}}} {
		var archive bytes.Buffer
		w := npyz.NewWriter(&archive)
		if w.Write("unary.npy", test.unary) != nil || w.Close() != nil || os.WriteFile(input, archive.Bytes(), 0o600) != nil {
			t.Fatal("cannot write the input")
		}
		for _, path := range []string{input, "-"} {
			execute(t, exitOK, archive.String(), "solve", path, "-o", output)
			data := []byte(readFile(t, output))
			results, err := npyz.NewReader(bytes.NewReader(data), int64(len(data)))
			if err != nil {
				t.Fatal(err)
			}
			var labels []int64
			err = results.Read("labels.npy", &labels)
			if shape := results.Header("labels.npy").Descr.Shape; err != nil || !slices.Equal(shape, test.shape) || !slices.Equal(labels[:2], []int64{1, 0}) {
				t.Errorf("%s: labels %v of shape %v, error %v; want the shape %v", path, labels, shape, err, test.shape)
			}
		}
	}
	if left, _ := filepath.Glob(output + ".*"); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}
