package batch

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mrfopt/infer"
	"mrfopt/infer/decompose"
	"mrfopt/mrf"
)

func TestEverySettingThatShapesAResultIsCompared(t *testing.T) {
	usual := newCheckpoint(Options{}, File{})
	for field := range reflect.TypeFor[infer.Settings]().Fields() {
		if slices.Contains([]string{"Candidates", "Workers", "Validated", "Trace", "Progress", "Log", "BackendLog"}, field.Name) {
			continue
		}
		var settings infer.Settings
		switch value := reflect.ValueOf(&settings).Elem().FieldByIndex(field.Index); {
		case field.Name == "Backend":
			settings.Backend = infer.Backends()[0]
		case field.Name == "BackendOptions":
			settings.BackendOptions = map[string]string{"solver": "ipm"}
		case field.Name == "Initial":
			settings.Initial = &mrf.Solution{}
		case field.Name == "Slaves":
			settings.Slaves = []decompose.Kind{decompose.Factors}
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		default:
			value.Set(reflect.ValueOf(7).Convert(field.Type))
		}
		if changed := newCheckpoint(Options{Settings: settings}, File{}); changed.mismatch(&usual) == nil {
			t.Errorf("a run with another %s would be continued", field.Name)
		}
	}
}

func TestAFinishedRunIsKnownWithoutExtendedAttributes(t *testing.T) {
	items := func() (Source, error) { return JSON(strings.NewReader(`{"unary":[[1]]}`), "in"), nil }
	// No file system takes an attribute this long.
	file := File{Path: filepath.Join(t.TempDir(), "out"), Resume: true, Preview: items, Signature: strings.Repeat("x", 1<<17)}
	for run := range 2 {
		source, _ := items()
		if summary, err := RunToFile(t.Context(), source, Options{}, file); err != nil || summary.Resumed != run {
			t.Fatalf("run %d: %+v, %v", run, summary, err)
		}
	}
}
