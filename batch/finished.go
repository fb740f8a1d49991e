package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/cespare/xxhash/v2"
	"github.com/pkg/xattr"

	"mrfopt/internal/exchange/files"
)

// finishedAttribute is the extended attribute of an output that holds its run's last checkpoint. Unlike a file beside
// the output, it is moved and deleted with it.
const finishedAttribute = "user.mrfopt.run"

// markFinished records which run made the output. On a file system without extended attributes, the checkpoint stays.
func (j *journal) markFinished() error {
	j.state.Output = j.hashOutput()
	text, err := json.Marshal(j.state)
	if err != nil || xattr.Set(j.file.Path, finishedAttribute, text) != nil {
		return j.save()
	}
	return os.Remove(j.file.Checkpoint())
}

// finishedRun returns the tally of the output if that is the unchanged result of the same items and settings, or else nil.
func (j *journal) finishedRun() (Tally, error) {
	text, err := xattr.Get(j.file.Path, finishedAttribute)
	if err != nil {
		text, _ = os.ReadFile(j.file.Checkpoint()) // What cannot be read does not parse.
	}
	saved, ok := parseCheckpoint(text)
	if !ok || saved.Output == 0 || saved.Output != j.hashOutput() {
		return nil, nil
	}
	if err := j.state.mismatch(&saved); err != nil {
		return nil, j.otherBatch(err)
	}
	source, err := j.file.Preview()
	if err != nil {
		return nil, err
	}
	count, digest := 0, uint64(0)
	for item, err := range source {
		if j.ctx.Err() != nil {
			return nil, j.ctx.Err()
		}
		count++
		digest = chain(digest, digestOf(item, err))
	}
	if count != saved.Tally.Total() || digest != saved.Digest {
		return nil, j.otherBatch(errors.New("it answers other problems"))
	}
	return saved.Tally, nil
}

// otherBatch returns the refusal to replace a finished part of another batch. Any other output may be replaced.
func (j *journal) otherBatch(difference error) error {
	if !j.file.Part {
		return nil
	}
	return fmt.Errorf("%w from %s: %w", ErrCannotResume, j.file.Path, difference)
}

// hashOutput returns a hash of the output's content, or 0 if it cannot be read.
func (j *journal) hashOutput() uint64 {
	sum := xxhash.New()
	if files.Read(context.WithoutCancel(j.ctx), j.file.Path, files.CopyTo(sum)) != nil {
		return 0
	}
	return sum.Sum64()
}
