package cli

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/cespare/xxhash/v2"

	"mrfopt/internal/mrftest"
	"mrfopt/learn/predictor"
)

var peopleColumns = strings.Fields("--frame clip,frame --track person --position x,y --pose pose --scores p_*")

// generatePeople returns a table of people, and a function that names files beside it.
func generatePeople(t *testing.T, clips string) (string, func(string) string) {
	folder := t.TempDir()
	path := func(name string) string { return filepath.Join(folder, name) }
	execute(t, exitOK, "", "generate", "people", "--clips", clips, "-o", path("people.csv"))
	return path("people.csv"), path
}

func trainArgs(table string, more ...string) []string {
	return slices.Concat([]string{"train", table}, peopleColumns, more)
}

func evaluate(t *testing.T, args ...string) (report predictor.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(execute(t, exitOK, "", append([]string{"evaluate", "--json"}, args...)...).stdout), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTrainPredictEvaluate(t *testing.T) {
	table, path := generatePeople(t, "60")
	model := path("model.json.gz")
	wantText(t, execute(t, exitOK, "", trainArgs(table, "-o", model, "--epochs", "8")...).stderr, "180 frames", "graph observed")
	report := evaluate(t, model, table)
	if report.Frames != 60 || report.Accuracy < 0.88 || report.Groups.F1 < 0.88 {
		t.Errorf("the report is %+v, with %+v and %+v", report, report.Labels, report.Groups)
	}
	wantText(t, execute(t, exitOK, "", "evaluate", model, table).stdout, "accuracy", "predicted as:", "groups")

	// Without the answer's columns the predictions are the same, and solve finds about the same energy.
	var blind strings.Builder
	for line := range strings.Lines(readFile(t, table)) {
		blind.WriteString(strings.Join(strings.Split(line, ",")[:11], ",") + "\n")
	}
	want := execute(t, exitOK, "", "predict", model, table, "--subset", "test", "--problems", path("problems.jsonl")).stdout
	if got := execute(t, exitOK, blind.String(), "predict", model, "-", "--subset", "test").stdout; got != want {
		t.Errorf("the predictions depend on the answers:\n%.300s", got)
	}
	wantText(t, want, "split,clip,frame,person,predicted,predicted_group,partners\ntest,4,1,1,")
	energy := 0.0
	for _, result := range parseResults(t, execute(t, exitOK, "", "solve", path("problems.jsonl"), "--json").stdout) {
		energy += result.Energy / 60
	}
	// The problems do not demand that edges form groups, which few frames make a difference to.
	if energy > report.MeanEnergy+1e-9 || energy < report.MeanEnergy-0.2 {
		t.Errorf("solve gives the mean energy %v, and evaluate %v", energy, report.MeanEnergy)
	}
	wantText(t, execute(t, exitOK, "", "predict", model, table, "--json").stdout, `{"id":"1/1","split":"train","labels":["`)
	wantText(t, execute(t, exitFailed, blind.String(), "evaluate", model, "-").stderr, "no labels or groups")
	wantText(t, execute(t, exitFailed, "", "evaluate", table, table).stderr, "not a model file")
	wantText(t, execute(t, exitUsage, "", "predict", model, table, "-o", model).stderr, "is an input")
}

func TestConfidenceSinglesOutErrors(t *testing.T) {
	table, path := generatePeople(t, "24")
	execute(t, exitOK, "", trainArgs(table, "-o", path("model.json"), "-g", "tree", "--epochs", "8")...)
	args := []string{"predict", path("model.json"), table, "--confidence"}
	rows := strings.Fields(execute(t, exitOK, "", args...).stdout)
	wantText(t, rows[0], ",predicted,confidence")
	confidences := map[bool][]float64{}
	for k, given := range strings.Fields(readFile(t, table))[1:] {
		cells := strings.Split(rows[k+1], ",")
		confidence, _ := strconv.ParseFloat(cells[5], 64)
		right := strings.HasSuffix(given, cells[4])
		confidences[right] = append(confidences[right], confidence)
	}
	if right, wrong := stat.Mean(confidences[true], nil), stat.Mean(confidences[false], nil); !(right > wrong+0.1) {
		t.Errorf("the mean confidence is %v when right, and %v when wrong", right, wrong)
	}
	wantText(t, execute(t, exitOK, "", append(args, "--json", "--subset", "test")...).stdout, `"confidence":[0.`)
	wantText(t, execute(t, exitUsage, "", append(args, "--method", "trws")...).stderr, "auto or exact")
}

func TestCompare(t *testing.T) {
	table, _ := generatePeople(t, "8")
	got := execute(t, exitOK, "", trainArgs(table, "--compare", "--scene", "-d", "1", "--epochs", "2", "--methods", "auto,dual,bp")...).stdout
	wantText(t, got, "queue  talk", "no edges", "scene only", "spanning tree", "full graph", "\nscenes", "distance threshold", "\ndual", "bp failed")
}

func TestFolds(t *testing.T) {
	table, path := generatePeople(t, "8")
	got := execute(t, exitOK, "", trainArgs(table, "--folds", "2", "--epochs", "2", "-o", path("model.json"))...)
	wantText(t, got.stdout, "over 2 folds", "tolerant group F1", "observed", " ± ")
	wantText(t, readFile(t, path("model.json")), `"strength":`)

	args := trainArgs(table, strings.Fields("--folds 2 --repeats 2 --strength 7 --epochs 2 --compare --methods dual")...)
	wantText(t, execute(t, exitOK, "", args...).stdout, "over 4 folds", "F1 difference", "spanning tree", "distance threshold")
	var rows []predictor.Summary
	for line := range strings.Lines(execute(t, exitOK, "", append(args, "--json")...).stdout) {
		rows = append(rows, predictor.Summary{})
		if err := json.Unmarshal([]byte(line), &rows[len(rows)-1]); err != nil {
			t.Fatal(err)
		}
	}
	first, last := rows[0], rows[len(rows)-1]
	if len(first.Folds) != 4 || first.Folds[3].Strength != 7 || math.Abs(first.F1.Mean-last.F1.Mean-first.F1Difference.Mean) > 1e-9 {
		t.Errorf("the rows are %+v", rows)
	}
}

func TestInterruptedFoldsContinue(t *testing.T) {
	table, path := generatePeople(t, "8")
	t.Setenv("HOME", path("home"))
	t.Setenv("XDG_CACHE_HOME", "")
	folder, _ := cacheFolder()
	args := trainArgs(table, "--folds", "2", "--strength", "7", "--epochs", "3", "-o", path("model.json"))
	whole := execute(t, exitOK, "", args...).stdout

	// interrupt stops a run after its folds, and returns their checkpoints.
	interrupt := func() []string {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var stderr strings.Builder
		run(ctx, args, io.MultiReader(), watcher{"over 2 folds", cancel}, &stderr)
		wantText(t, stderr.String(), "continues from the checkpoints of its 3 trainings")
		cached, _ := filepath.Glob(filepath.Join(folder, "*"))
		return cached
	}
	for _, more := range [][]string{nil, {"--restart"}} {
		cached := interrupt()
		if len(cached) != 2 {
			t.Fatalf("the cache has %v", cached)
		}
		spoilWeights(t, cached[0])
		reused := execute(t, exitOK, "", append(args, more...)...).stdout != whole
		if left, _ := os.ReadDir(folder); reused != (more == nil) || len(left) > 0 {
			t.Errorf("with %v, the trainings were reused: %v, and %v is left", more, reused, left)
		}
	}
}

// spoilWeights clears the model in a checkpoint, which shows whether a later run uses it.
func spoilWeights(t *testing.T, path string) {
	var state struct {
		Fingerprint               uint64
		Weights, Average, History []float64
		Samples                   []struct{ Multipliers []float64 }
	}
	var spoilt bytes.Buffer
	err := gob.NewDecoder(strings.NewReader(readFile(t, path))).Decode(&state)
	clear(state.Average)
	if err := errors.Join(err, gob.NewEncoder(&spoilt).Encode(state)); err != nil {
		t.Fatal(err)
	}
	writeFile(t, path, string(binary.BigEndian.AppendUint64(spoilt.Bytes(), xxhash.Sum64(spoilt.Bytes()))))
}

func TestPredictedGroupsAreCliques(t *testing.T) {
	table, path := generatePeople(t, "12")
	for _, graph := range []string{"observed", "latent"} {
		execute(t, exitOK, "", trainArgs(table, "-g", graph, "--neighbours", "2", "--epochs", "2", "-o", path("model.json"))...)
		sizes, largest := map[string]int{}, 0
		rows := strings.Split(strings.TrimSpace(execute(t, exitOK, "", "predict", path("model.json"), table).stdout), "\n")[1:]
		for pass := range 2 {
			for _, row := range rows {
				cells := strings.Split(row, ",")
				group := fmt.Sprint(cells[:3], cells[5])
				if pass == 0 {
					sizes[group]++
					largest = max(largest, sizes[group])
				} else if len(strings.Fields(cells[6])) != sizes[group]-1 {
					t.Fatalf("%s: %s is in a group of %d", graph, row, sizes[group])
				}
			}
		}
		if largest < 3 {
			t.Errorf("%s: the largest group has %d members", graph, largest)
		}
	}
}

func TestChainsKeepToTheirTransitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	tagged := func(noise float64) string {
		text := "frame,b,i,o,label\n"
		for sentence := range 100 {
			tag := 'O'
			for range 8 {
				choices := map[rune]string{'O': "OOB", 'B': "IIOB", 'I': "IOOB"}[tag]
				tag = rune(choices[random.IntN(len(choices))])
				evidence := func(of rune) float64 { return map[bool]float64{true: 1}[of == tag] + noise*random.NormFloat64() }
				text += fmt.Sprintf("%d,%v,%v,%v,%c\n", sentence, evidence('B'), evidence('I'), evidence('O'), tag)
			}
		}
		return text
	}
	clean, noisy, model := tagged(0.2), tagged(1), filepath.Join(t.TempDir(), "model.json")
	for rule, wantIllegal := range map[string]bool{"auto": false, "all": true} {
		execute(t, exitOK, clean, "train", "-", "-g", "chain", "--features", "b,i,o", "--transitions", rule, "-o", model)
		got := execute(t, exitOK, noisy, "predict", model, "-", "--json").stdout
		if illegal := strings.Count(got, `["I"`) + strings.Count(got, `"O","I"`); illegal > 0 != wantIllegal {
			t.Errorf("--transitions %s gives %d illegal transitions", rule, illegal)
		}
	}
}

// watcher is a writer that calls notice once it has been sent the text.
type watcher struct {
	text   string
	notice func()
}

func (w watcher) Write(p []byte) (int, error) {
	if strings.Contains(string(p), w.text) {
		w.notice()
	}
	return len(p), nil
}

func TestTrainingResumes(t *testing.T) {
	table, path := generatePeople(t, "8")
	args := func(name, epochs string, more ...string) []string {
		return trainArgs(table, append(more, "-g", "full", "--epochs", epochs, "-o", path(name))...)
	}
	const endless = "100000000"
	checkpoint := path("cut.json.checkpoint")
	execute(t, exitOK, "", args("cut.json", "1")...)
	earlier := readFile(t, path("cut.json"))
	got := executeIn(mrftest.CancelAfter(t, 300), io.MultiReader(), args("cut.json", endless)...) // some epochs in
	if got.code != exitInterrupted || !strings.Contains(got.stderr, "same command continues from "+checkpoint) {
		t.Fatalf("got %+v", got)
	}
	saved := readFile(t, checkpoint)

	wantText(t, execute(t, exitFailed, "", args("cut.json", endless, "--strength", "1")...).stderr, "other data or settings", "--restart")
	refusal := execute(t, exitFailed, "", args("cut.json", "1")...).stderr
	wantText(t, refusal, "past --epochs 1", "--resume", "--restart")
	execute(t, exitFailed, "", args("cut.json", "1", "--restart", "--label", "absent")...)
	if readFile(t, checkpoint) != saved || readFile(t, path("cut.json")) != earlier {
		t.Fatal("a run that did not finish changed the checkpoint or the model")
	}

	// However far it got, it must then give what an unbroken run of that length gives.
	var reached int
	_, epoch, _ := strings.Cut(refusal, "at epoch ")
	if _, err := fmt.Sscanf(epoch, "%d", &reached); err != nil {
		t.Fatal(err)
	}
	for epochs, more := range map[int][]string{reached + 2: nil, 1: {"--resume"}} {
		if err := os.WriteFile(checkpoint, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		wantText(t, execute(t, exitOK, "", args("cut.json", fmt.Sprint(epochs), more...)...).stderr, "resuming after epoch")
		execute(t, exitOK, "", args("whole.json", fmt.Sprint(max(epochs, reached)))...)
		if left, _ := filepath.Glob(path("*.checkpoint")); len(left) > 0 || readFile(t, path("cut.json")) != readFile(t, path("whole.json")) {
			t.Errorf("the resumed model differs, or %v is left", left)
		}
	}

	if err := os.WriteFile(checkpoint, []byte(saved[:len(saved)/2]), 0o600); err != nil {
		t.Fatal(err)
	}
	wantText(t, execute(t, exitFailed, "", args("cut.json", "1")...).stderr, "damaged", "--restart")
	execute(t, exitOK, "", args("cut.json", "1", "--restart")...)
	if readFile(t, path("cut.json")) != earlier {
		t.Error("--restart did not start over")
	}
}

func TestUnfinishedRunsKeepEarlierOutputs(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	table, path := generatePeople(t, "8")
	model := path("model.json")
	execute(t, exitFailed, "", trainArgs(table, "-o", model, "--method", "bp")...)
	execute(t, exitOK, "", trainArgs(table, "-o", model, "--epochs", "1")...)
	predict := []string{"predict", model, table, "-o", path("out.csv"), "--problems", path("problems.jsonl")}
	execute(t, exitOK, "", predict...)
	outputs := func() string {
		return readFile(t, model) + readFile(t, path("out.csv")) + readFile(t, path("problems.jsonl"))
	}
	earlier := outputs()

	execute(t, exitFailed, "", append(predict, "--subset", "test", "--method", "bp")...)
	for text, args := range map[string][]string{
		"no edges":  trainArgs(table, "-o", model, "--epochs", "2", "--compare", "--methods", "auto"),
		"predicted": {"predict", model, table, "--subset", "test", "--problems", path("problems.jsonl")},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		if code := run(ctx, args, io.MultiReader(), watcher{text, cancel}, io.Discard); code != exitInterrupted {
			t.Errorf("%v exited with %d", args, code)
		}
		cancel()
	}
	if err := os.Chmod(model, 0o400); err != nil {
		t.Fatal(err)
	}
	wantText(t, execute(t, exitFailed, "", trainArgs(table, "-o", model, "--restart")...).stderr, "read-only")
	if outputs() != earlier {
		t.Error("an earlier output was replaced")
	}
}

func TestOtherFormatsAndNamesAsText(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model.json")
	for text, want := range map[string]string{
		"=cmd() qid:1 1:1\n-1 qid:1 2:1\n": "frame,node,predicted\n1,0,'=cmd()\n1,1,-1\n",
		`{"id": "@x", "nodes": [{"label": "a", "features": [1]}, {"label": "b", "features": [2]}], "pairs": [{"i": 0, "j": 1}],
			"cliques": [{"nodes": [0, 1], "features": {"big": 1}}]}`: "frame,node,predicted\n'@x,0,a\n'@x,1,b\n",
	} {
		execute(t, exitOK, text, "train", "-", "-o", model)
		if got := execute(t, exitOK, text, "predict", model, "-").stdout; got != want {
			t.Errorf("got %q", got)
		}
	}
}

func TestTablesAsProgramsWriteThem(t *testing.T) {
	table := func(format string) string {
		text := "# frame,x,y,f,label,group\n"
		for k := range 24 {
			row := []any{float64(k / 4), float64(k % 4), float64(k % 3), float64(k%5) / 4, float64(k % 2), float64(k%4/2*2 - 1)}
			text += fmt.Sprintf(strings.Repeat(","+format, 6)[1:]+"\n", row...)
		}
		return text
	}
	args := strings.Fields("train - --features f --position x,y --epochs 3 -o -")
	if plain := execute(t, exitOK, table("%g"), args...).stdout; execute(t, exitOK, table("%.18e"), args...).stdout != plain {
		t.Error("the spelling of numbers changes the model")
	}
	unlabelled := strings.Replace(table("%g"), "label", "action", 1)
	wantText(t, execute(t, exitOK, unlabelled, args...).stderr, "only the graph", "--label")
	wantText(t, execute(t, exitFailed, strings.Replace(unlabelled, "group", "party", 1), args...).stderr, "nothing to learn")
	wantText(t, execute(t, exitFailed, table("%g"), append(args, "--names", "2=run")...).stderr, `"2" is to be renamed`)
	people, _ := generatePeople(t, "3")
	wantText(t, execute(t, exitFailed, "", "train", people, "--track", "person", "--position", "x,y", "-o", "-").stderr, "repeat a track", "name the frame by")
}

func TestTrainUsage(t *testing.T) {
	table, _ := generatePeople(t, "3")
	for line, want := range map[string]string{
		"":                        "output",
		"-o m --graph ring":       "observed",
		"-o m --loss square":      "balanced",
		"-o m --batch some":       "--batch",
		"-o m --strength -1":      "strength",
		"-o m --regulariser l3":   "l1",
		"-o m --velocity vx":      "2 columns",
		"-o m --json":             "need --compare",
		"--compare --graph tree":  "latent or observed",
		"--folds 1":               "--folds takes",
		"--folds 13":              "12 frames cannot",
		"--folds 0":               "--folds takes",
		"-o m --repeats 2":        "needs --folds",
		"-o m --strength 0":       "above 0",
		"-o m --transitions some": "seen",
		"-o m --degrees":          "angles",
		"-o - --folds 2":          "standard output",
		"--compare":               "not trained on",
		"-o " + table:             "is an input",
	} {
		wantText(t, execute(t, exitUsage, "", trainArgs(table, strings.Fields(line)...)...).stderr, want)
	}
}

// TestPublicData runs when the data sets lie beside the project.
func TestPublicData(t *testing.T) {
	folder := mrftest.Shared(t, "data") + "/"
	model := filepath.Join(t.TempDir(), "model.json")
	execute(t, exitOK, "", "train", folder+"ocr/train_struct.txt.gz", "--graph", "chain", "--epochs", mrftest.Size("3", "0"), "-o", model)
	if got := evaluate(t, model, folder+"ocr/test_struct.txt.gz").Accuracy; got < mrftest.Size(0.8, 0.84) {
		t.Errorf("the accuracy on OCR is %v", got)
	}
	snakes := strings.Fields("--frame image --position col,row --categories r+g+b --graph grid --pair-inputs --epochs " + mrftest.Size("10", "60"))
	execute(t, exitOK, "", append([]string{"train", folder + "snakes/snakes.tsv.gz", "-o", model}, snakes...)...)
	if got := evaluate(t, model, folder+"snakes/snakes.tsv.gz").Accuracy; got < mrftest.Size(0.9, 0.997) {
		t.Errorf("the accuracy on Snakes is %v", got)
	}
}
