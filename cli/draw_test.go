package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDraw(t *testing.T) {
	in := func(name string) string { return filepath.Join(t.TempDir(), name) }
	wantText(t, execute(t, exitOK, "", "draw", frames).stdout, "<svg", "two-talkers: energy 0.1, optimal")
	wantText(t, execute(t, exitOK, "", "draw", frames, "--index", "1", "--format", "dot").stdout, "bus-stop", "2 -- 3;")

	picture, progress := in("a.PNG"), in("progress.svg")
	execute(t, exitOK, "", "draw", frames, "--id", "bus-stop", "-o", picture, "--progress", progress)
	wantText(t, readFile(t, picture)[:4], "PNG")
	wantText(t, readFile(t, progress), "lower bound", "bus-stop")

	// Problems without ids are matched with their results by place.
	two, results := `{"unary": [[1, 2]]} {"unary": [[4, 3]]}`, in("results.jsonl")
	execute(t, exitOK, two, "solve", "-o", results)
	wantText(t, execute(t, exitOK, two, "draw", "--index", "1", "--result", results).stdout, "energy 3")
	wantText(t, execute(t, exitFailed, `{"unary": [[7, 8]]}`, "draw", "--result", results).stderr, "not an answer to this problem")
	wantText(t, execute(t, exitFailed, `{"unary": [["inf"]]}`, "draw").stderr, "infeasible")

	for line, want := range map[string]string{"--id nobody": "no problem has the id", "--index 3": "the input has 3"} {
		wantText(t, execute(t, exitFailed, "", append([]string{"draw", frames}, strings.Fields(line)...)...).stderr, want)
	}
	for line, want := range map[string]string{"-o a.gif": "formats are", "--progress a.dot": "must end in", "--format svg -o " + frames: "is an input"} {
		wantText(t, execute(t, exitUsage, "", append([]string{"draw", frames}, strings.Fields(line)...)...).stderr, want)
	}
}

func TestDrawKeepsTheSpellingOfNames(t *testing.T) {
	// A Persian non-joiner, an emoji joiner, a direction mark, a soft hyphen, and an emoji newer than Go's tables.
	for _, name := range []string{"می\u200cرود", "👩\u200d🔬", "\u200fא", "Wald\u00adweg", "\U0001fadf"} {
		problem := `{"labels":["` + name + `"],"unary":[[0]]}`
		for _, format := range []string{"svg", "dot"} {
			wantText(t, execute(t, exitOK, problem, "draw", "--format", format).stdout, name)
		}
		for _, format := range []string{"png", "pdf"} {
			execute(t, exitOK, problem, "draw", "--format", format)
		}
	}
}
