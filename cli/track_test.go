package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const detections = "../examples/detections.csv"

func TestTrackReturnsTheUsersColumns(t *testing.T) {
	table := "\ufeffMy cells\r\nFrame;X;Y;Note;Track\r\n0;-1,5;0;=1+1;a\r\n;;;;\r\n1;-1;0;\"x;y\";007\r\n"
	want := "Frame;X;Y;Note;input_Track;track;parent\n0;-1,5;0;'=1+1;a;1;0\n1;-1;0;\"x;y\";007;1;0\n"
	if got := execute(t, exitOK, table, "track", "-").stdout; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTrackWritesTheSeparatorOfItsOutputAndUnscaledBoxes(t *testing.T) {
	t.Chdir(t.TempDir())
	table := "frame left top width height\nfirst 0 0 0 2 4\nsecond 1 1 0 2 4\n" // with R's names of rows
	execute(t, exitOK, table, "track", "-", "--scale", "3,5", "--mot", "mot.txt", "-o", "tracks.tsv")
	wantText(t, readFile(t, "tracks.tsv"), "\tframe\tleft", "\nsecond\t1\t1\t0\t2\t4\t1\t0\n")
	wantText(t, readFile(t, "mot.txt"), "\n1,1,1,0,2,4,")
}

func TestTrackWithOtherFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"boxes.csv":  "frame,left,top,width,height\n1,0,0,2,4\n2,1,0,2,4\n2,1,1,2,4\n4,2,0,2,4\n",
		"links.csv":  "from,to,cost\n0,1,1\n0,2,2\n1,3,1\n2,3,2\n",
		"rivals.csv": "set,row\na,1\na,2\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	args := strings.Fields("track boxes.csv --links links.csv --rivals rivals.csv")
	got := execute(t, exitOK, "", append(args, strings.Fields("--cut 0,1 --doubts 1 --mot mot.txt --ctc res_track.txt")...)...)
	wantText(t, got.stdout, "2,1,0,2,4,0,0\n2,1,1,2,4,1,0\n4,2,0,2,4,2,1\n")
	wantText(t, got.stderr, "add the links [0,2 2,3] and remove [0,1 1,3]", "margin", "1 tracks, 0 divisions, 1 detections of clutter")
	wantText(t, readFile(t, "res_track.txt"), "1 1 2 0\n2 4 4 1\n")
	wantText(t, readFile(t, "mot.txt"), "2,1,1,1,2,4,1,-1,-1,-1\n4,1,2,0,2,4,1,-1,-1,-1\n")
	wantText(t, execute(t, exitFailed, "", append(args, "--link", "0,1", "--link", "2,3")...).stderr, "rows 1 and 2 are rivals")
	for _, output := range []string{"boxes.csv", "links.csv"} {
		before := readFile(t, output)
		if got := executeIn(t.Context(), nil, append(args, "-o", output)...); got.code == exitOK || readFile(t, output) != before {
			t.Errorf("the input %s was not protected", output)
		}
	}
}

func TestTrackTrainEvaluateAndDraw(t *testing.T) {
	tracks, model := filepath.Join(t.TempDir(), "tracks.csv"), filepath.Join(t.TempDir(), "model.json.gz")
	wantText(t, execute(t, exitOK, "", "track", detections, "--divide", "-o", tracks).stderr, "8 tracks, 2 divisions", "optimal", "usual move")
	wantText(t, execute(t, exitOK, "", "draw", tracks).stdout, "<svg", "lineages")
	train := []string{"train", tracks, "--graph", "tracks", "--track", "track", "--parent", "parent"}
	wantText(t, execute(t, exitOK, "", append(train, "-o", model, "--folds", "2")...).stdout, "identity", "link")
	wantText(t, execute(t, exitOK, "", "evaluate", model, tracks, "--json").stdout, `"division":{"precision":1,"recall":1,"f1":1}`)
	wantText(t, execute(t, exitOK, readFile(t, model), "evaluate", "-", tracks).stdout, "division")
	wantText(t, execute(t, exitUsage, "", "predict", model, tracks).stderr, "mrfopt track")
	if got := execute(t, exitOK, "", "track", detections, "--model", model).stdout; got != readFile(t, tracks) {
		t.Errorf("the model does not reproduce its tracks:\n%s", got)
	}
	for line, want := range map[string]string{
		"train t.csv -o m --graph tracks":                    "needs --track",
		"train t.csv -o m --graph tracks --track a --pose p": "--pose has no use",
		"train t.csv -o m --parent p":                        "--parent needs --graph tracks",
		"track t.csv --link 1":                               "two rows each",
		"track t.csv --costs start=dear":                     "not a number",
	} {
		wantText(t, execute(t, exitUsage, "", strings.Fields(line)...).stderr, want)
	}
}
