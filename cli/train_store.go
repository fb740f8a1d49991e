package cli

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mrfopt/internal/files"
)

// storedAge is how long the trainings of a run that was never finished are kept.
const storedAge = 30 * 24 * time.Hour

// trainingStore is a predictor.Store in the user's cache folder, since --folds and --compare may have no output file to
// keep one beside. A short run that ends by itself writes nothing.
type trainingStore struct {
	ctx context.Context
	// build tells this program from other builds, whose trainers may give other weights.
	build string
	// restart ignores what earlier runs have left.
	restart bool
	// unwritten has the weights that are only in memory, and onDisk lists the keys of the run's other trainings.
	unwritten map[string][]float64
	onDisk    []string
	// due is when the next write is.
	due time.Time
}

func newTrainingStore(ctx context.Context, restart bool) *trainingStore {
	return &trainingStore{
		ctx: context.WithoutCancel(ctx), build: buildStamp(), restart: restart,
		unwritten: map[string][]float64{}, due: time.Now().Add(checkpointInterval),
	}
}

// storedTraining is the content of one file.
type storedTraining struct {
	Build   string
	Weights []float64
}

// buildStamp returns the size and time of the executable, since a version does not change with every build. If those
// are unknown, the stamp matches no other run's.
func buildStamp() string {
	path, _ := os.Executable() // Stat refuses the empty path of a failure.
	info, err := os.Stat(path)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func storeFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "mrfopt", "trainings"), err
}

func (s *trainingStore) Load(key string) []float64 {
	folder, err := storeFolder()
	if err != nil || s.restart {
		return nil
	}
	var stored storedTraining
	err = files.Read(s.ctx, filepath.Join(folder, key), func(r io.Reader) error { return gob.NewDecoder(r).Decode(&stored) })
	if err != nil || stored.Build != s.build {
		return nil
	}
	s.onDisk = append(s.onDisk, key)
	return stored.Weights
}

func (s *trainingStore) Save(key string, weights []float64) {
	s.unwritten[key] = weights
	if time.Now().After(s.due) {
		_ = s.flush() // The run can go on without, and if it is stopped it reports the cause then.
		s.due = time.Now().Add(checkpointInterval)
	}
}

// count returns the number of the run's finished trainings.
func (s *trainingStore) count() int { return len(s.unwritten) + len(s.onDisk) }

func (s *trainingStore) flush() error {
	folder, err := storeFolder()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	for key, weights := range s.unwritten {
		stored := storedTraining{s.build, weights}
		err := files.Write(s.ctx, filepath.Join(folder, key), func(w io.Writer) error { return gob.NewEncoder(w).Encode(stored) })
		if err != nil {
			return err
		}
		s.onDisk = append(s.onDisk, key)
		delete(s.unwritten, key)
	}
	return nil
}

// clean removes the trainings of this run, and those that have reached storedAge. One that is left does no harm.
func (s *trainingStore) clean() {
	folder, err := storeFolder()
	if err != nil {
		return
	}
	for _, key := range slices.AppendSeq(s.onDisk, maps.Keys(s.unwritten)) {
		_ = os.Remove(filepath.Join(folder, key))
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > storedAge {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
