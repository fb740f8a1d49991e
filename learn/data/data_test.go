package data_test

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"mrfopt/learn/data"
)

const (
	header = "frame,id,x,y,speed,coat,group,label"
	table  = header + "\n1,7,0.5,1,2.5,red,1,walk\n2,7,1.5,1,,red,,talk\n1,8,3,1,1e-1,blue,1,walk\n"
	words  = "# letters\n3 qid:1 1:1 900000000000:0.5\n4 qid:1 2:1 # second\n\n3 qid:2\n"
	graph  = `{"id": 5, "nodes": [{"label": "a", "features": [1, null]}, {"label": 2, "features": {"red": 2}}, {}],
		"pairs": [{"i": 1.0, "j": 0, "features": [3], "edge": true}], "cliques": [{"nodes": [0, 1, 2]}]}`
)

func newSet() *data.Set {
	return &data.Set{Columns: data.Columns{Track: "id", Position: []string{"x", "y"}, Features: []string{"s*"}, Categories: []string{"coat"}}}
}

func read(t *testing.T, text string) *data.Set {
	t.Helper()
	set := newSet()
	if err := set.Read(strings.NewReader(text), "in"); err != nil {
		t.Fatal(err)
	}
	return set
}

func describe(set *data.Set) (text string) {
	for _, f := range set.Frames {
		text += f.ID() + ":"
		for _, node := range f.Nodes {
			text += fmt.Sprintf(" %s@%g", strings.ToLower(node.Label), node.X)
			for k, value := range node.Features.All {
				text += fmt.Sprintf(",%s:%g", set.Nodes.Features[k].Name, value)
			}
		}
		text += fmt.Sprintln("", f.Edges())
	}
	return text
}

func TestSavedFormsOfATableAgree(t *testing.T) {
	const want = "1: walk@0.5,speed:2.5,coat=red:1 walk@3,speed:0.1,coat=blue:1 [[0 1]]\n2: talk@1.5,coat=red:1 []\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(table) }
	for name, text := range map[string]string{
		"plain":           table,
		"tabs":            swap(",", "\t"),
		"decimal commas":  swap(",", ";", ".", ","),
		"spaces":          swap(",", " , "),
		"BOM and CRLF":    "\ufeff" + swap("\n", "\r\n"),
		"CR":              swap("\n", "\r"),
		"title":           "People by frame, \"draft\n\n" + table,
		"upper case":      strings.NewReplacer("RED", "red", "BLUE", "blue").Replace(strings.ToUpper(table)),
		"savetxt":         "# by numpy\n# " + swap("1,8", "1.000e+00,8.000e+00", "blue,1", "blue,+01", "red,,", "red,-1.000e+00,") + "# end\n",
		"savetxt, spaces": "# " + swap("1,,red,,", "1 nan red -1 ", ",", "  "),
		"comma in an id":  swap("1,8", "1,0;8,0", "blue,1", "blue;1,0", ",", ";", ".", ","),
		"broken header":   swap("label\n", "label,\"note\n(cm)\"\n", "alk\n", "alk,x\n"),
		"row names":       swap("\n1,7", "\n\"a\"\t1\t7", "\n2,", "\n\"b\"\t2\t", "\n1,8", "\n\"c\"\t1\t8", ",", "\t"),
		"stray quotes":    swap("label\n", "label,length (\")\n", "alk\n", "alk,5\" tall\n"),
		"quotes as words": swap("label\n", "label\tword\n", "alk\n", "alk\t\"\n", ",", "\t"),
		"quoted note":     swap("label\n", "label,note\n", "alk\n", "alk,\"a, b\nc\"\n"),
		"empty rows":      swap("\n", "\n,,,,,,,\n\n"),
		"trailing commas": swap("\n", ",\n"),
		"quotes and NA":   swap("red", `"red"`, "1,,red", "1,NA,red"),
		"whole decimals":  swap("1,8", "1.0,8.0", "blue,1", "blue,1.0"),
		"typeset numbers": swap("1e-1", "1e−1", "2.5", "２．５"),
		"two headers":     swap("\n2,", "\n"+header+"\n2,"),
	} {
		if got := describe(read(t, text)); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestSVMHMMAndJSON(t *testing.T) {
	if got := describe(read(t, words)); got != "1: 3@0,1:1,900000000000:0.5 4@0,2:1 []\n2: 3@0 []\n" {
		t.Errorf("got %s", got)
	}
	const one = "5: a@0,[0]:1 2@0,red:2 @0 [[0 1]]\n"
	for _, text := range []string{graph + "\n" + graph, "[" + graph + "," + graph + "]\n"} {
		if got := describe(read(t, text)); got != one+one {
			t.Errorf("got %s", got)
		}
	}
}

func TestLabelsAreNames(t *testing.T) {
	set := &data.Set{Columns: data.Columns{Ignore: []string{"Void"}, Names: map[string]string{"2": "wait"}}}
	if err := set.Read(strings.NewReader("frame,label\n1,Walk\n1,WALK\n1,a\n1,A\n1,2.0\n1,7.0\n1,void\n1,NA\n1,#N/A\n1,null\n1,NaN\n1,7e0\n1,5.0e-01\n"), "in"); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, node := range set.Frames[0].Nodes {
		got = append(got, node.Label)
	}
	if want := []string{"Walk", "Walk", "a", "A", "wait", "7", "", "", "", "", "", "7", "0.5"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNumbersCompareByValue(t *testing.T) {
	classes := [][]string{
		{"1", "1.0", "+1", "01", "1.000000000000000000e+00", "10E-1"}, {"-1", "−1", "-1.0e+00"}, {"0", "-0.0", "0e0"}, {"10", "1e1", "010.00"},
		{"0.1", ".10", "1.000000000000000056e-01"}, {"9007199254740992"}, {"9007199254740993", "9007199254740993.0"}, {"1e999"}, {"2e999"},
		{"e"}, {"E"}, {"-"}, {"1-2"}, {"0x1"}, {"1.2.3"},
	}
	owner := map[string]string{}
	for _, class := range classes {
		key := data.Fold(class[0])
		if other, ok := owner[key]; ok {
			t.Errorf("%s equals %s", class[0], other)
		}
		owner[key] = class[0]
		for _, spelling := range class {
			if data.Fold(spelling) != key {
				t.Errorf("%s differs from %s", spelling, class[0])
			}
		}
	}
}

func TestNamesMustMatchALabel(t *testing.T) {
	for want, columns := range map[string]data.Columns{
		"":                        {Ignore: []string{"NA", "rest"}, Names: map[string]string{"2": "rest"}},
		`"wlak" is to be ignored`: {Ignore: []string{"wlak"}},
		`"3" is to be renamed, but the data has only the labels ["2" "na" "walk"]`: {Names: map[string]string{"3": "run"}},
	} {
		set := &data.Set{Columns: columns}
		err := cmp.Or(set.Read(strings.NewReader("frame,label\n1,Walk\n1,2.0\n1,NA\n1,\n"), "in"), set.Check())
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestTracksMustFitTheFrames(t *testing.T) {
	rows := func(count int, row func(k int) (frame string, track int)) (text string) {
		for k := range count {
			frame, track := row(k)
			text += fmt.Sprintf("%s,%d,0,0,1,red,,walk\n", frame, track)
		}
		return text
	}
	byFrame := rows(400, func(k int) (string, int) { return fmt.Sprint("f", k/2), k % 2 })
	for text, want := range map[string]string{
		byFrame + "f0,1,0,0,1,red,,walk\n":                                    "",
		byFrame + byFrame:                                                     "400 of 800 rows repeat a track within a frame, such as id \"0\" in frame f0",
		rows(9, func(int) (string, int) { return "1", -1 }):                   "",
		rows(6, func(k int) (string, int) { return "bcdabc"[k:][:1], k / 3 }): "the order of frames c and a is unclear",
	} {
		err := newSet().Read(strings.NewReader(header+"\n"+text), "in")
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestJSONStringsAndBooleans(t *testing.T) {
	const text = `{"nodes": [{"label": true, "features": {"word": "US", "title": true, "digit": false, "stem": null}},
		{"label": "NaN", "features": ["red", "0.5", true, "NA"]}]}`
	if got := describe(read(t, text)); got != "1: true@0,title:1,word=US:1 @0,[0]=red:1,[1]:0.5,[2]:1 []\n" {
		t.Errorf("got %s", got)
	}
	const quoted = `{"nodes": [{"features": {"word": "0.5"}}]}`
	if err := read(t, quoted).Check(); err == nil || !strings.Contains(err.Error(), `"word" has numbers in quotes`) {
		t.Errorf("got %v", err)
	}
	if err := read(t, quoted+text).Check(); err != nil {
		t.Error(err)
	}
}

func TestAnswersAreNeverFeatures(t *testing.T) {
	set := &data.Set{Columns: data.Columns{Features: []string{"*"}}}
	const text = "frame,split,a,group,label\n1,train,2,3,4\n1,test,2,3,4\n"
	if err := set.Read(strings.NewReader(text), "in"); err != nil || !reflect.DeepEqual(set.Columns.Features, []string{"a"}) {
		t.Errorf("the features are %v, with error %v", set.Columns.Features, err)
	}
	if test, _ := data.Select(set.Frames, "TEST"); len(set.Frames) != 2 || len(test) != 1 {
		t.Errorf("%d frames, of which %d are for testing", len(set.Frames), len(test))
	}
	for _, columns := range []data.Columns{{Features: []string{"Group"}}, {Label: "a", Pose: "a"}, {Angle: "label"}} {
		set = &data.Set{Columns: columns}
		if err := set.Read(strings.NewReader(text), "in"); err == nil || !strings.Contains(err.Error(), "holds the answer") {
			t.Errorf("%+v: got %v", columns, err)
		}
	}
}

func TestPairsAndGroups(t *testing.T) {
	set := read(t, table+"2,8,0,0,0,red,,talk\n2,9,0,0,0,red,,talk\n")
	if err := set.ReadGroups(strings.NewReader("# 7 and 8\n7 1 nan -1\n\n1, 9.0e+00\n8 nan -1\n"), "groups"); err != nil || !reflect.DeepEqual(set.Frames[1].Edges(), [][2]int{{0, 2}}) {
		t.Errorf("the edges are %v, with error %v", set.Frames[1].Edges(), err)
	}
	if err := set.ReadPairs(strings.NewReader("frame,i,j,gaze,edge\n2,9,8,1,true\n2,8,9,2,0\n"), "pairs"); err != nil {
		t.Fatal(err)
	}
	pairs := set.Frames[1].Pairs
	if len(pairs) != 1 || pairs[0].I != 2 || pairs[0].Features.Value[0] != 1 || pairs[0].Reverse.Value[0] != 2 || !pairs[0].Edge {
		t.Errorf("the pairs are %+v", pairs)
	}
	for text, want := range map[string]string{
		"frame,i,j\n1,7,9\n":        "line 2: column j: frame 1 has no node",
		"frame,i,j\n3,7,8\n":        "0 frames have this key",
		"frame,i,j\n1,7,8\n1,7,8\n": "line 3: the pair is listed twice",
	} {
		if err := read(t, table).ReadPairs(strings.NewReader(text), "pairs"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	swap := func(from, to string) string { return strings.Replace(table, from, to, 1) }
	for text, want := range map[string]string{
		" \n":                           "in: it is empty",
		"caf\xe9":                       "not UTF-8",
		header:                          "no samples",
		swap("id", "who"):               `no column "id"`,
		swap("speed", "pace"):           `no column matches "s*"`,
		swap("coat", "x"):               `two columns are named "x"`,
		"title\n" + swap("2.5", "fast"): `line 3: column speed: "fast" is not a number`,
		swap("2.5", "inf"):              "not a number within",
		swap("2.5", `"2,5"`):            "ambiguous",
		swap("2.5", "2,5"):              "line 2: it has 9 cells",
		swap("0.5", ""):                 "column x: the value is missing",
		swap("\n2,", "\n,"):             "line 3: column frame: it is empty",
		swap("\n2,", "\nNA,"):           "line 3: column frame: the value is missing",
		strings.ReplaceAll(table, "alk\n", "alk,x\n"): "line 2: it has 9 cells",
		`{"nodes": [{"features": {"a": [1]}}]}`:       `nodes[0]: feature "a" holds a list`,
		swap("blue", `"blue`):                         "line 4: ",
		strings.Repeat(",", 100_000):                  "more than 100000 columns",
		words + "5 1:1\n":                             "line 6: expected a label, then qid",
		words + "5 qid:3 1:x\n":                       `feature 1: "x"`,
		words + "5 qid:3 7\n":                         "not INDEX:VALUE",
		graph + "\n\n" + graph[:40]:                   "line 4: the text is cut off",
		"[" + graph:                                   "cut off",
		graph + "}":                                   "text follows",
		`{"node": []}`:                                `unknown field "node"`,
		`{"nodes": [{"features": "x"}]}`:              "features cannot be this string",
		`{"nodes": [{}], "pairs": [{"i": 0}]}`:        "pairs[0]: it needs i and j",
		`{"nodes": [{}], "cliques": [{}]}`:            "cliques[0]: it needs different nodes",
		graph + `{"nodes": [{"features": [1]}]}`:      "nodes[0]: 1 features, where earlier arrays have 2",
		`{"nodes":` + strings.Repeat("[", 20_000):     "max depth",
	} {
		if err := newSet().Read(strings.NewReader(text), "in"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{table, words, graph} {
		f.Add(text, "frame,i,j,distance\n1,7,8,2\n", "7 8\n")
	}
	f.Fuzz(func(t *testing.T, text, pairs, groups string) {
		set := newSet()
		if set.Read(strings.NewReader(text), "in") != nil || set.Format == data.Table &&
			cmp.Or(set.ReadPairs(strings.NewReader(pairs), "pairs"), set.ReadGroups(strings.NewReader(groups), "groups")) != nil {
			return
		}
		for _, frame := range set.Frames {
			for _, pair := range frame.Pairs {
				if pair.I == pair.J || min(pair.I, pair.J) < 0 || max(pair.I, pair.J) >= len(frame.Nodes) {
					t.Fatalf("the pair %+v was accepted among %d nodes", pair, len(frame.Nodes))
				}
			}
		}
		describe(set)
	})
}

func TestGroupsNeedIdsThatAreUnique(t *testing.T) {
	const header = "split,clip,frame,person\n"
	for rows, want := range map[string]string{
		"train,a,0,1\ntrain,a,0,2\ntrain,b,0,1\n":              "train/a/0 and train/b/0",
		"train,a,0,1\ntrain,a,0,2\ntest,b,5,2\n":               "train/a/0 and test/b/5",
		"train,a,0,1\ntrain,a,0,2\ntrain,a,1,1\ntest,a,0,1\n":  "train/a/0 and test/a/0",
		"train,a,0,1\ntrain,a,0,2\ntest,a,1,1\n":               "", // one recording, split in time
		"train,a,0,1\ntrain,a,0,2\ntrain,a,0,3\ntrain,b,0,3\n": "", // the id that is reused is in no group
	} {
		set := &data.Set{Columns: data.Columns{Frame: []string{"clip", "frame"}, Track: "person"}}
		if err := set.Read(strings.NewReader(header+rows), "in"); err != nil {
			t.Fatal(err)
		}
		err := set.ReadGroups(strings.NewReader("1 2\n"), "groups")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave the error %v, want %q", rows, err, want)
		}
	}
}
