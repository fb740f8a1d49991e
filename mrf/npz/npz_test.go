package npz_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"mrfopt/internal/mrftest"
	"mrfopt/mrf"
	"mrfopt/mrf/mrfjson"
	"mrfopt/mrf/npz"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var importNumPy = sync.OnceValue(func() error { return exec.Command("python3", "-c", "import numpy").Run() })

// python runs a script of testdata in a folder, with real NumPy.
func python(t *testing.T, folder, script string, args ...string) string {
	t.Helper()
	mrftest.Require(t, importNumPy())
	cmd := exec.Command("python3", append([]string{must(filepath.Abs("testdata/" + script))}, args...)...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func readAll(data []byte, name string) (problems []*mrf.Problem, err error) {
	archive, err := npz.Read(bytes.NewReader(data), int64(len(data)), name)
	for k := 0; err == nil && k < archive.Len(); k++ {
		var p *mrf.Problem
		p, err = archive.Problem(k)
		problems = append(problems, p)
	}
	return problems, err
}

// spelledOut gives each pair a table of its own, with the weight 1.
func spelledOut(p *mrf.Problem) mrf.Problem {
	plain := *p
	plain.Pairs = nil
	for _, pair := range p.Pairs {
		pair.Cost = mrf.NewTable("", pair.Cost.Table.Rows, pair.Cost.Table.Cols, pair.Cost.At).Times(1)
		plain.Pairs = append(plain.Pairs, pair)
	}
	return plain
}

func TestFilesFromNumPy(t *testing.T) {
	folder := t.TempDir()
	python(t, folder, "write.py")
	paths := must(filepath.Glob(filepath.Join(folder, "*.npz")))
	if len(paths) < 70 {
		t.Fatalf("only %d archives", len(paths))
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".npz")
		t.Run(filepath.Base(stem), func(t *testing.T) {
			got, err := readAll(must(os.ReadFile(path)), path)
			if want, absent := os.ReadFile(stem + ".error"); absent == nil {
				if err == nil || !strings.Contains(err.Error(), string(want)) || !strings.HasPrefix(err.Error(), path) {
					t.Fatalf("got %v, want %s", err, want)
				}
				return
			}
			text := must(os.ReadFile(stem + ".jsonl"))
			if err != nil || len(got) != bytes.Count(text, []byte("\n")) {
				t.Fatalf("%d problems, error %v", len(got), err)
			}
			reader := mrfjson.NewReader(bytes.NewReader(text), stem)
			for _, p := range got {
				if got, want := spelledOut(p), spelledOut(must(reader.Next())); !reflect.DeepEqual(got, want) {
					t.Errorf("got  %+v\nwant %+v", got, want)
				}
			}
		})
	}
}

func TestNumPyReadsResults(t *testing.T) {
	solved := mrf.Result{ID: "7", NumericID: true, Status: mrf.Optimal, Labels: []int{2, 0, 1}, Edges: [][2]int{{2, 0}}, Energy: -1.5}
	failed := mrf.Result{ID: "é", Status: mrf.Failed, Energy: math.Inf(1), Error: "bad"}
	image := mrf.Result{Status: mrf.Optimal, Labels: []int{0, 1, 2, 3}, Shape: []int{2, 2}}
	withIDs := func(first, second string) func(io.Writer) error {
		return func(w io.Writer) error {
			return npz.WriteResults(w, []mrf.Result{{ID: first, NumericID: true}, {ID: second, NumericID: true}})
		}
	}
	for _, test := range []struct {
		write func(io.Writer) error
		want  []string
	}{
		{func(w io.Writer) error { return npz.WriteResult(w, &solved) },
			[]string{"id () 7", "status () 'optimal'", "labels (3,) [2, 0, 1]", "edges (1, 2) [[2, 0]]", "energy () -1.5"}},
		{func(w io.Writer) error { return npz.WriteResult(w, &failed) }, []string{"labels (0,) []", "edges (0, 2) []"}},
		{func(w io.Writer) error { return npz.WriteResult(w, &image) }, []string{"labels (2, 2) [[0, 1], [2, 3]]"}},
		{func(w io.Writer) error { return npz.WriteResults(w, []mrf.Result{failed, image}) }, []string{"labels (2, 2, 2) [[[-1, -1], [-1, -1]], [[0, 1], [2, 3]]]"}},
		{func(w io.Writer) error { return npz.WriteResults(w, []mrf.Result{image, solved}) }, []string{"labels (2, 4) [[0, 1, 2, 3], [2, 0, 1, -1]]"}},
		{withIDs("1", "18446744073709551615"), []string{"id (2,) [1, 18446744073709551615]"}},
		{withIDs("0.5", "1e6"), []string{"id (2,) [0.5, 1000000.0]"}},
		{withIDs("0.5", "9007199254740993"), []string{"id (2,) ['0.5', '9007199254740993']"}},
		{func(w io.Writer) error { return npz.WriteResults(w, nil) }, []string{"id (0,) []", "status (0,) []", "edges (0, 0, 2) []"}},
		{func(w io.Writer) error { return npz.WriteResults(w, []mrf.Result{solved, failed}) }, []string{
			`id (2,) ['7', '\xe9']`, "labels (2, 3) [[2, 0, 1], [-1, -1, -1]]", "edges (2, 1, 2) [[[2, 0]], [[-1, -1]]]",
			"energy (2,) [-1.5, inf]", "error (2,) ['', 'bad']",
		}},
	} {
		folder := t.TempDir()
		file := must(os.Create(filepath.Join(folder, "r.npz")))
		if err := test.write(file); err != nil || file.Close() != nil {
			t.Fatal(err)
		}
		got := python(t, folder, "read.py", "r.npz")
		for _, line := range test.want {
			if !strings.Contains(got, line+"\n") {
				t.Errorf("no %q in:\n%s", line, got)
			}
		}
	}
}

func npy(dtype, shape string, bytes int) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", dtype, shape)
	return fmt.Sprintf("\x93NUMPY\x01\x00%c\x00%s%s", len(header), header, make([]byte, bytes))
}

// zipped returns an archive of names and contents, in turn.
func zipped(members ...string) []byte {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for k := 0; k < len(members); k += 2 {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: members[k] + ".npy"})), members[k+1]))
	}
	must(0, w.Close())
	return buffer.Bytes()
}

func TestDamageAndBombsAreRefusedInLittleMemory(t *testing.T) {
	sound := zipped("unary", npy("<f8", "(4, 2)", 64))
	flipped := bytes.Clone(sound)
	flipped[bytes.IndexByte(flipped, '}')+10] ^= 1
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	must(w.CreateRaw(&zip.FileHeader{Name: "unary.npy", Method: zip.Deflate, UncompressedSize64: 2 << 30}))
	must(0, w.Close())
	for want, data := range map[string][]byte{
		"is cut off, or is not":   sound[:len(sound)-30],
		"one array of numpy.save": []byte(npy("<f8", "(4, 2)", 64)),
		"compressed with gzip":    []byte("\x1f\x8b"),
		"checksum":                flipped,
		"the arrays would take":   bomb.Bytes(),
		"needs 8000000000 bytes":  zipped("unary", npy("<f8", "(1000000, 1000)", 8)),
		"(4294967296, 42949":      zipped("unary", npy("<f8", "(4294967296, 4294967296)", 8)),
		"unary: it is cut off":    zipped("unary", npy("<f8", "(4, 2)", 56)),
		"none of them 0":          zipped("unary", npy("<f8", "(1000000000000, 0, 2)", 0)),
		"longer than 64 KiB":      zipped("unary", "\x93NUMPY\x02\x00\xff\xff\xff\xff{"),
		"header is damaged":       zipped("unary", "\x93NUMPY\x01\x00\x02\x00{}"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll(data, "x.npz")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 4<<20 {
			t.Errorf("got %v after allocating %d bytes, want %q", err, used, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	unary, degree := npy("<f4", "(2, 3, 2)", 48), npy("<i8", "()", 8)
	f.Add(unary, degree, "pairwise", npy("|i1", "(3, 3, 2, 2)", 36), "fixed", npy("|b1", "()", 1))
	f.Add(unary, degree, "pairs", npy("<i2", "(1, 2)", 4), "table", npy(">f8", "(2, 2, 2)", 64))
	f.Add(unary, degree, "weights", npy("|u1", "(2, 3, 3)", 18), "table", npy("|u1", "(2, 2)", 4))
	f.Add(unary, degree, "labels", npy("<U1", "(2,)", 8), "id", npy("|S2", "(2,)", 4))
	f.Add(unary, degree, "ports", npy("<U1", "(2,)", 8), "a_cost", npy("<f4", "(2, 3)", 24))
	f.Add(unary, degree, "tables", npy("|u1", "(2, 2, 2)", 8), "table_index", npy("|u1", "(3, 3)", 9))
	f.Fuzz(func(t *testing.T, unary, degree, name1, array1, name2, array2 string) {
		if len(name1)+len(name2) > 100 || strings.Contains(name1+name2, "/") {
			return
		}
		problems, err := readAll(zipped("unary", unary, "max_degree", degree, name1, array1, name2, array2), "x.npz")
		for k := 0; err == nil && k < len(problems); k++ {
			if err := mrfjson.Write(io.Discard, problems[k]); err != nil {
				t.Fatal(err)
			}
		}
	})
}
