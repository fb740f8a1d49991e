package batch

import (
	"path/filepath"
	"testing"
	"time"
)

func TestCheckpointWaitsForADyingRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	dying, err := openCheckpoint(path)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(20*time.Millisecond, dying.close)
	next, err := openCheckpoint(path)
	if err != nil {
		t.Fatal(err)
	}
	next.close()
}
