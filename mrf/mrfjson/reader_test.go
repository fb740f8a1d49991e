package mrfjson

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"mrfopt/mrf"
	"mrfopt/mrf/generate"
)

const sample = `{"id":"a","labels":["walk","talk"],"max_degree":[1,1,2],"unary":[[0.2,0.9],[0.6,5e-1],[0.1,"inf"]],` +
	`"tables":{"agree":[[-1,0.5],[0.5,-1]],"spare":[[1]]},"pairs":[{"i":0,"j":1,"table":"agree","weight":0.8},` +
	`{"i":2,"j":1,"cost":[[-0.3,0],[0,0.4]],"fixed":true}],"factors":[{"scope":[0,2],"cost":[1,2,3,4]},` +
	`{"scope":[0,1,2],"potts":{"uniform":[0,1],"mixed":2}}],"positions":[[0,0],[1,0],[0,1]],` +
	`"boxes":[[0,0,1,2],[1,0,1,2],[0,1,1,2]]}`

func sampleProblem() *mrf.Problem {
	return &mrf.Problem{
		ID: "a", Labels: []string{"walk", "talk"}, MaxDegree: []int{1, 1, 2},
		Unary: [][]float64{{0.2, 0.9}, {0.6, 0.5}, {0.1, math.Inf(1)}},
		Pairs: []mrf.Pair{
			{I: 0, J: 1, Cost: (&mrf.Table{Name: "agree", Rows: 2, Cols: 2, Cost: []float64{-1, 0.5, 0.5, -1}}).Times(0.8)},
			{I: 2, J: 1, Cost: (&mrf.Table{Rows: 2, Cols: 2, Cost: []float64{-0.3, 0, 0, 0.4}}).Times(1), Fixed: true},
		},
		Factors: []mrf.Factor{
			{Scope: []int{0, 2}, Cost: []float64{1, 2, 3, 4}},
			{Scope: []int{0, 1, 2}, Potts: &mrf.Potts{Uniform: []float64{0, 1}, Mixed: 2}},
		},
		Positions: [][2]float64{{0, 0}, {1, 0}, {0, 1}},
		Boxes:     [][4]float64{{0, 0, 1, 2}, {1, 0, 1, 2}, {0, 1, 1, 2}},
	}
}

// readAll returns what a stream holds when records are cut into pieces of the given size.
func readAll(r io.Reader, size int) (problems []*mrf.Problem, faults []error) {
	reader := NewReader(r, "in")
	reader.split.pieceSize = size
	for {
		switch p, err := reader.Next(); {
		case errors.Is(err, io.EOF):
			return problems, faults
		case err != nil:
			faults = append(faults, err)
		default:
			problems = append(problems, p)
		}
	}
}

func indented(text, indent string) string {
	var out bytes.Buffer
	if err := json.Indent(&out, []byte(text), "", indent); err != nil {
		panic(err)
	}
	return out.String()
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func edited(from, to string) string {
	if !strings.Contains(sample, from) {
		panic(from)
	}
	return strings.Replace(sample, from, to, 1)
}

func TestWaysOfSavingGiveTheSameProblems(t *testing.T) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(sample), &members); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.Marshal(members) // puts tables after pairs
	wide := "\xff\xfe"
	for _, c := range utf16.Encode([]rune(sample + "\r\n" + sample)) {
		wide += string([]byte{byte(c), byte(c >> 8)})
	}
	for name, text := range map[string]string{
		"lines":      sample + "\n" + sample + "\n",
		"joined":     sample + sample,
		"windows":    "\ufeff" + sample + "\r\n\r\n\ufeff" + sample,
		"utf-16":     wide,
		"pretty":     indented(sample, "  ") + "\n" + indented(sample, ""),
		"array":      indented("["+sample+","+sample+"]", "\t"),
		"gzip":       zipped("\ufeff"+sample+"\n") + zipped(sample),
		"sorted":     string(sorted) + sample,
		"infinities": edited(`"inf"`, "Infinity") + edited(`"inf"`, `"+Infinity"`),
		"floats":     edited(`"i":2`, `"i":2.0`) + edited(`[1,1,2]`, `[1.0,1e0,2]`),
		"nested":     edited(`[1,2,3,4]`, `[[1,2],[3,4]]`) + edited(`"fixed":true`, `"fixed":true,"weight":null`),
	} {
		for _, size := range []int{0, 40, pieceSize} {
			got, faults := readAll(iotest.OneByteReader(strings.NewReader(text)), size)
			if want := []*mrf.Problem{sampleProblem(), sampleProblem()}; faults != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s in pieces of %d: got %+v, %v", name, size, got, faults)
			}
		}
	}
}

func TestFaultsNameTheFieldAndSpareTheBatch(t *testing.T) {
	for _, c := range [][3]string{
		{`"weight"`, `"wieght"`, `pairs[0].wieght: unknown key; did you mean "weight"?`},
		{`"max_degree"`, `"maxDegree"`, `did you mean "max_degree"?`},
		{`"boxes"`, `"zzz"`, `zzz: unknown key; the keys here are id,`},
		{`"boxes"`, `"positions"`, `positions: the key is given twice`},
		{`"spare"`, `"agree"`, `tables.agree: the table is given twice`},
		{`"table":"agree"`, `"table":"b"`, `pairs[0].table: there is no table "b"`},
		{`"table":"agree",`, ``, `pairs[0]: a pair needs exactly one`},
		{`"i":2,`, ``, `pairs[1].i: missing`},
		{`"i":2`, `"i":2.5`, `pairs[1].i: expected a whole number`},
		{`"i":2`, `"i":4294967298`, `pairs[1].i: 4.294967298e+09 is out of range`},
		{`"i":2`, `"i":3`, `pairs[1].i: node 3 is out of range`},
		{`"i":2`, `"i":0`, `pairs[1]: nodes 0 and 1 are listed twice`},
		{`0.9`, `NaN`, `unary[0][1]: NaN`},
		{`0.9`, `"NaN"`, `unary[0][1]: expected a number or "inf"`},
		{`0.9`, `null`, `unary[0][1]: expected a number or "inf", found null`},
		{`0.9`, `-Infinity`, `unary[0][1]: -inf is not a cost`},
		{`0.9`, `inf`, `unary[0][1]: infinity must be written "inf"`},
		{`0.9`, `1-2`, `unary[0][1]: invalid JSON`},
		{`[0.1,"inf"]]`, `[0.1,"inf"],]`, `unary[3]: invalid JSON`},
		{`[0,0.4]`, `[0]`, `pairs[1].cost[1]: 1 costs, but the first row has 2`},
		{`[1,1,2]`, `[1]`, `max_degree: 1 limits for 3 nodes`},
		{`[1,2,3,4]`, `[[1,2,3,4]]`, `factors[0].cost: the lists have the shape [1 4]`},
		{`[1,2,3,4]`, `[[1,2,3],[4]]`, `factors[0].cost[1]: 1 entries`},
		{`[1,2,3,4]`, `[1,2,[3,4]]`, `factors[0].cost[2]: expected a number`},
		{`,"mixed":2`, ``, `factors[1].potts.mixed: missing`},
		{`[1,0],`, `[1],`, `positions[1]: expected 2 or 3 numbers`},
		{`[1,2,3,4]`, strings.Repeat("[", 1e5), `nesting is deeper`},
		{`"boxes"`, `"status"`, `it is a result`},
		{`"boxes"`, `"shape":[2,2],"boxes"`, `shape: 4 pixels for 3 nodes`},
		{sample, `{"id":"a"}`, `unary: missing`},
	} {
		for _, size := range []int{0, pieceSize} {
			got, faults := readAll(strings.NewReader(sample+"\n"+edited(c[0], c[1])+"\n"+sample), size)
			if len(got) != 2 || len(faults) != 1 {
				t.Fatalf("%s: %d problems and the faults %v", c[2], len(got), faults)
			}
			fault, _ := errors.AsType[*Error](faults[0])
			if text := fault.Error(); !strings.HasPrefix(text, "in: line 2: ") || !strings.Contains(text, c[2]) || fault.ID != "a" {
				t.Errorf("got %q with id %q, want %q", text, fault.ID, c[2])
			}
		}
	}
}

func TestALineCutAnywhereSparesTheNext(t *testing.T) {
	for end := 1; end < len(sample); end++ {
		got, faults := readAll(strings.NewReader(sample[:end]+"\n"+sample+"\n"+sample[:end]), pieceSize)
		if len(got) != 1 || len(faults) != 2 {
			t.Fatalf("%s: %d problems and the faults %v", sample[:end], len(got), faults)
		}
		for k, fault := range faults {
			if text := fault.Error(); !strings.Contains(text, "cut off") || !strings.Contains(text, fmt.Sprintf("line %d:", 2*k+1)) {
				t.Errorf("%s: %v", sample[:end], fault)
			}
		}
	}
}

func TestLinesInPrettyFiles(t *testing.T) {
	for _, c := range [][2]string{{`"i":2`, `"i":77`}, {`"i":2`, `"i":77.5`}, {`[0.5,-1]`, `[0.5,77e200]`}, {`"mixed"`, `"m77"`}, {`0.4`, `77`}} {
		text := "\n" + strings.Replace(indented(edited(c[0], c[1]), " "), " 77\n", " 77x\n", 1)
		before, _, _ := strings.Cut(text, "77")
		want := fmt.Sprintf("line %d:", 1+strings.Count(before, "\n"))
		for _, size := range []int{0, 100, pieceSize} {
			if _, faults := readAll(strings.NewReader(text), size); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
				t.Errorf("%s in pieces of %d: got %v, want %s", c[1], size, faults, want)
			}
		}
	}
}

func TestFaultsOfTheStream(t *testing.T) {
	for want, text := range map[string]string{
		"expands more than":       zipped(`{"unary":[[` + strings.Repeat("0,", 32<<20)),
		"gzip data is cut off":    zipped(sample)[:100],
		`found "x`:                sample + "\nx" + strings.Repeat("\n ", 1e6),
		"binary data":             sample + "\nPK\x03\x04\x00\n\x00\n",
		"closing ] is missing":    "[" + sample,
		`JSON object, found "a,b`: "a,b\n" + sample,
	} {
		if _, faults := readAll(strings.NewReader(text), pieceSize); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("got %v, want %q", faults, want)
		}
	}
}

func TestNumbersAreRoundedCorrectly(t *testing.T) {
	rng, d := rand.New(rand.NewPCG(1, 2)), newDecoder()
	for range 50000 {
		text := strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(20)-5), "ffe"[rng.IntN(3)], rng.IntN(18)-1, 64)
		want, _ := strconv.ParseFloat(text, 64)
		d.json = cursor{text: []byte(text)}
		if got, err := d.cost(); got != want || err != nil {
			t.Fatalf("%s gave %v, %v", text, got, err)
		}
	}
}

// FuzzCursor holds the decoding of values to that of encoding/json.
func FuzzCursor(f *testing.F) {
	for _, value := range []string{
		"0", "-0.0", "01", "-", "1.", ".5", "1.e3", "1e", "1e+", "1E-2", "1e5e", "0x1", "1_0", "1 2", "+1", "123456789012345678901234567890",
		`"a"`, `"a\n\u00e9"`, `"a\x"`, "\"\t\"", `"a`, `"a"b`, "nul", "truex",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		text := []byte("[" + value + "]")
		var want []json.RawMessage
		valid := json.Unmarshal(text, &want) == nil && !slices.ContainsFunc(want, func(raw json.RawMessage) bool { return strings.ContainsRune("[{ntf", rune(raw[0])) })
		d, count := decoder{json: cursor{text: text}}, 0
		err := d.list("", &count, func() error {
			if !d.json.atNumber() {
				_, err := d.json.str()
				return err
			}
			got, err := d.json.number()
			if valid {
				if x, _ := strconv.ParseFloat(string(want[count]), 64); math.Float64bits(x) != math.Float64bits(got) {
					t.Errorf("%s gave %v", want[count], got)
				}
			}
			return err
		})
		if accepted := err == nil && d.json.peek() == 0 && d.json.at == len(text); accepted != valid {
			t.Errorf("%s: got %v, but its validity is %v", text, err, valid)
		}
	})
}

func written(tb testing.TB, p *mrf.Problem) []byte {
	tb.Helper()
	var out bytes.Buffer
	if err := Write(&out, p); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

func generated(tb testing.TB, family generate.Family, nodes int) *mrf.Problem {
	tb.Helper()
	p, err := generate.Problem(generate.Spec{Family: family, Nodes: nodes, Labels: 5, MaxDegree: 2})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func FuzzReader(f *testing.F) {
	for _, text := range []string{sample, tracking, constrained, indented(sample, " "), "[" + sample + "]", zipped(sample), `{"id":7,"unary":[[Infinity]]}`} {
		f.Add([]byte(text), uint8(20))
	}
	for _, unary := range []string{"[,[1]]", "[[1],,[1]]", "[[1], ,[1]]", "[[1],]"} {
		f.Add([]byte(`{"unary":`+unary+`}`), uint8(0))
	}
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		problems, _ := readAll(bytes.NewReader(text), pieceSize)
		if cut, _ := readAll(bytes.NewReader(text), int(size)); !reflect.DeepEqual(problems, cut) {
			t.Fatal("cutting into pieces changed the problems")
		}
		for _, p := range problems {
			line := written(t, p)
			again, faults := readAll(bytes.NewReader(line), pieceSize)
			if faults != nil || !json.Valid(line) || !bytes.Equal(line, written(t, again[0])) {
				t.Fatalf("%s does not read back: %v", line, faults)
			}
		}
	})
}

// BenchmarkRead compares the reader with encoding/json, which decodes into plain structs and validates nothing.
func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		family        generate.Family
		nodes, copies int
	}{{generate.Potts, 6, 1000}, {generate.Potts, 1000, 1}, {generate.Random, 200, 1}} {
		text := bytes.Repeat(written(b, generated(b, c.family, c.nodes)), c.copies)
		b.Run(fmt.Sprintf("%s-%dx%d/mrfjson", c.family, c.nodes, c.copies), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, faults := readAll(bytes.NewReader(text), pieceSize); faults != nil {
					b.Fatal(faults)
				}
			}
		})
		b.Run(fmt.Sprintf("%s-%dx%d/std", c.family, c.nodes, c.copies), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				for line := range bytes.Lines(text) {
					var p struct {
						Unary  [][]float64
						Tables map[string][][]float64
						Pairs  []struct {
							I, J   int
							Table  string
							Weight float64
							Cost   [][]float64
						}
					}
					if err := json.Unmarshal(line, &p); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func TestAnotherFormatIsOneFaultAndNotBadJSON(t *testing.T) {
	for _, text := range []string{
		"a,b\n" + strings.Repeat("1,2\n", 5000), "\x89HDF\r\n\x1a\n\x00\n{", "[table]\nkey = 1\n", "graph g {\n  0 -- 1;\n}\n", zipped("NAME x\nROWS\n"),
	} {
		if _, faults := readAll(strings.NewReader(text), pieceSize); len(faults) != 1 || !strings.HasPrefix(faults[0].Error(), "in: its format is not") {
			t.Errorf("%.20q: got %v", text, faults)
		}
		if _, err := NewResultReader(strings.NewReader(text), "in").Next(); err == nil || !strings.Contains(err.Error(), "its format is not") {
			t.Errorf("%.20q as results: got %v", text, err)
		}
	}
}

func TestAnIDAfterAFaultIsKept(t *testing.T) {
	for _, size := range []int{0, pieceSize} {
		_, faults := readAll(strings.NewReader(`{"unary":[["x"],[1],[2],[3]],"id":7}`), size)
		if failed, ok := errors.AsType[*Error](errors.Join(faults...)); !ok || failed.ID != "7" || !failed.NumericID {
			t.Errorf("pieces of %d: got %#v", size, failed)
		}
	}
}
