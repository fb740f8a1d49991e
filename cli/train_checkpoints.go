package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn"
)

const (
	// checkpointInterval is the least time between writes of checkpoints, and between lines of progress in a log.
	checkpointInterval = 10 * time.Second
	// cachedAge is how long the cache keeps the checkpoints of a run that was never finished.
	cachedAge = 30 * 24 * time.Hour
)

// checkpoints has the states of a run's trainings, by the paths of their files. A short run that ends by itself writes none.
//
// Package batch resumes in another way, since its results are a log that grows, and a training is a state that is replaced.
type checkpoints struct {
	// states is nil where the file is up to date.
	states map[string][]byte
	// due is when the next write is.
	due time.Time
}

func cacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "mrfopt", "trainings"), err
}

// cachePath returns the checkpoint of a training that has no output to lie beside, or "" if there is no cache. Another
// build's trainer may give other weights, and a version does not change with every build, so the executable counts too.
func cachePath(t *learn.Training, epochs int) string {
	folder, noCache := cacheFolder()
	self, _ := os.Executable() // Stat refuses the empty path of a failure.
	build, err := os.Stat(self)
	if noCache != nil || err != nil {
		return ""
	}
	return filepath.Join(folder, fmt.Sprintf("%016x-%d-%x-%x", t.Fingerprint(), epochs, build.Size(), build.ModTime().UnixNano()))
}

// keep notes the state of a training for the next write, unless the path is empty.
func (c *checkpoints) keep(path string, t *learn.Training) error {
	if path == "" {
		return nil
	}
	var state bytes.Buffer
	err := t.Save(&state)
	c.states[path] = state.Bytes()
	return err
}

// write brings the files up to date, and puts off the next write so that large models spend little of the time on it.
func (c *checkpoints) write() (err error) {
	began := time.Now()
	for path, state := range c.states {
		if state == nil {
			continue
		}
		failure := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), files.Write(context.Background(), path, func(w io.Writer) error {
			return files.CopyTo(w)(bytes.NewReader(state))
		}))
		if failure == nil {
			c.states[path] = nil
		}
		err = cmp.Or(err, failure)
	}
	c.due = time.Now().Add(max(checkpointInterval, 20*time.Since(began)))
	return err
}

// remove deletes the files of this run, and those in the cache that have reached cachedAge. One that is left does no harm.
func (c *checkpoints) remove() {
	for path := range c.states {
		_ = os.Remove(path)
	}
	folder, err := cacheFolder()
	if err != nil {
		return
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > cachedAge {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
