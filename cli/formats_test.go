package cli

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"

	npyz "codeberg.org/sbinet/npyio/npz"
)

func TestContentTellsTheFormat(t *testing.T) {
	const model = "MARKOV 1 2 1 1 0 2 0.5 1"
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, model); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	for _, text := range []string{model, "\ufeff\r\n# {a model}\r\n" + strings.ToLower(model), packed.String()} {
		for _, path := range []string{"-", writeFile(t, filepath.Join(t.TempDir(), "model.json"), text)} {
			wantText(t, execute(t, exitOK, text, "solve", "--json", path).stdout, `"labels":[1]`)
		}
	}
}

func TestAnotherFormatIsNamedAsSuch(t *testing.T) {
	var workbook bytes.Buffer
	w := zip.NewWriter(&workbook)
	if _, err := w.Create("xl/workbook.xml"); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot write the archive")
	}
	for text, want := range map[string]string{
		"max_degree: 1\nunary: [[1]]\n": "its format is not", "Ball,Bat\n1,2\n": "its format is not", "PK,x\n": "its format is not",
		"\x28\xb5\x2f\xfd\x00": "only gzip", "\x93NUMPY\x01\x00": "numpy.savez", workbook.String(): "zip archive of other files",
	} {
		for _, command := range []string{"solve", "convert", "export", "draw"} {
			got := execute(t, exitFailed, text, command).stderr
			if wantText(t, got, want); strings.Count(got, "\n") != 1 {
				t.Errorf("%s said more:\n%s", command, got)
			}
		}
	}
}

func TestAFaultyProblemKeepsItsID(t *testing.T) {
	var archive bytes.Buffer
	w := npyz.NewWriter(&archive)
	if errors.Join(w.Write("unary.npy", [][][]float64{{{0}}, {{math.NaN()}}}), w.Write("id.npy", []string{"a", "b"}), w.Close()) != nil {
		t.Fatal("cannot write the archive")
	}
	wantText(t, execute(t, exitFailed, archive.String(), "solve", "--json").stdout, `{"id":"b","status":"error"`)
	got := execute(t, exitFailed, "", "solve", "--json", writeFile(t, filepath.Join(t.TempDir(), "cut.uai"), "MARKOV 2"))
	if wantText(t, got.stdout, `{"id":"cut.uai","status":"error"`); strings.Count(got.stderr, "cut.uai") != 1 {
		t.Errorf("got %s", got.stderr)
	}
}

func TestAnOptionalPairWithNoDegreeSuggestsFixed(t *testing.T) {
	wantText(t, execute(t, exitFailed, `{"unary":[[0],[0]],"pairs":[{"i":0,"j":1,"cost":[[1]]}]}`, "solve").stderr, `"fixed": true`, "max_degree")
}

func TestNothingIsIgnoredOrMisnamed(t *testing.T) {
	wantText(t, execute(t, exitFailed, "", "solve", frames, "--evidence", "../examples/weather.uai.evid").stderr, "evidence does not apply")
	execute(t, exitOK, "", "solve", frames, "--evidence", "none", "--literal=false")
	wantText(t, execute(t, exitUsage, "", "draw", frames, "--result", frames, "-t", "1").stderr, "--time-limit has no effect")
	archive := filepath.Join(t.TempDir(), "p.npz")
	wantText(t, execute(t, exitUsage, "", "generate", "--count", "2", "-o", archive).stderr, "can hold one problem")
	execute(t, exitOK, "", "generate", "-n", "4", "-o", archive)
	wantText(t, execute(t, exitOK, "", "solve", archive).stdout, "potts-n4-c5-h2-s1: optimal")
}
