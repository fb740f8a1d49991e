package cli

import (
	"slices"
	"testing"
)

func TestTrainingsOfAnotherBuildAreNotReused(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	weights, first := []float64{1, 2}, newTrainingStore(t.Context(), false)
	first.Save("key", weights)
	if err := first.flush(); err != nil {
		t.Fatal(err)
	}
	second := newTrainingStore(t.Context(), false)
	if got := second.Load("key"); !slices.Equal(got, weights) {
		t.Errorf("the same build loaded %v", got)
	}
	second.build = "another"
	if got := second.Load("key"); got != nil {
		t.Errorf("another build loaded %v", got)
	}
}
