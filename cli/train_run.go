package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/internal/files"
	"mrfopt/learn"
	"mrfopt/learn/predictor"
)

// checkpointInterval is the least time between checkpoints, and between lines of progress in a log.
const checkpointInterval = 10 * time.Second

func (f *trainFlags) checkpoints() bool { return toFile(f.output) && !files.Special(f.output) }

// trainingRun drives a training, showing its progress and keeping a checkpoint if it has a path for one.
type trainingRun struct {
	cmd        *cobra.Command
	flags      *trainFlags
	checkpoint string
	// training is nil until the checkpoint is this run's to replace.
	training *learn.Training
	// store keeps the trainings that serve the scores or the choice of a strength.
	store   *trainingStore
	line    *progressLine
	began   time.Time
	history []float64
	// due is when the next checkpoint is.
	due time.Time
}

func newTrainingRun(cmd *cobra.Command, flags *trainFlags) *trainingRun {
	r := &trainingRun{cmd: cmd, flags: flags, line: newProgressLine(cmd.ErrOrStderr()), began: time.Now()}
	r.store = newTrainingStore(cmd.Context(), flags.restart)
	if flags.checkpoints() {
		r.checkpoint = flags.output + ".checkpoint"
	}
	return r
}

func (r *trainingRun) drive(ctx context.Context, t *learn.Training) error {
	r.line.clear()
	if t.Model().Labels < 2 {
		r.cmd.PrintErrln("mrfopt: learning only the graph, since the rows have no labels that differ; --label names their column")
	}
	if err := r.restore(t); err != nil {
		return err
	}
	// The first checkpoint shows at once whether the folder can be written.
	if err := r.save(t); err != nil {
		return err
	}
	r.training = t
	for r.history = t.History(); !t.Done(); {
		if err := t.Epoch(ctx); err != nil {
			return err
		}
		r.history = t.History()
		r.line.show(r.state())
		if time.Now().Before(r.due) {
			continue
		}
		if !r.line.visible() {
			r.cmd.PrintErrln("mrfopt:", r.state())
		}
		if err := r.save(t); err != nil {
			return err
		}
	}
	if r.flags.scores() {
		return r.save(t)
	}
	return nil
}

func (r *trainingRun) state() string {
	epochs := len(r.history)
	return fmt.Sprintf("epoch %d, objective %.6g, %s", epochs, r.history[epochs-1], timeText(time.Since(r.began)))
}

// save writes a checkpoint, and puts off the next so that those of a large model take a small part of the time.
func (r *trainingRun) save(t *learn.Training) (err error) {
	began := time.Now()
	if r.checkpoint != "" {
		err = files.Write(context.WithoutCancel(r.cmd.Context()), r.checkpoint, t.Save)
	}
	r.due = time.Now().Add(max(checkpointInterval, 20*time.Since(began)))
	return err
}

// restore continues from the checkpoint, if there is one.
func (r *trainingRun) restore(t *learn.Training) error {
	if r.checkpoint == "" || r.flags.restart {
		return nil
	}
	content, err := os.ReadFile(r.checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = t.Restore(bytes.NewReader(content))
	}
	done, asked := len(t.History()), r.flags.recipe.Settings.Epochs
	if asked > 0 && done > asked && !r.flags.resume {
		err = fmt.Errorf("the checkpoint is at epoch %d, past --epochs %d; to take it as it is, add --resume", done, asked)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; to discard it and start over, add --restart", r.checkpoint, files.Cause(err))
	}
	r.cmd.PrintErrf("mrfopt: resuming after epoch %d\n", done)
	return nil
}

// stopped keeps the work of a run that ends before its output is written. A run that failed in its first epoch has none,
// and its checkpoint would only stand in the way of the corrected command.
func (r *trainingRun) stopped(cause error) error {
	interrupted := errors.Is(cause, context.Canceled)
	var kept []string
	var err error
	switch {
	case r.checkpoint == "" || r.training == nil:
	case !interrupted && len(r.history) == 0:
		err = os.Remove(r.checkpoint)
	default:
		kept, err = append(kept, r.checkpoint), r.save(r.training)
	}
	if r.store.count() > 0 {
		kept, err = append(kept, fmt.Sprintf("the finished trainings (%d)", r.store.count())), errors.Join(err, r.store.flush())
	}
	switch {
	case err != nil:
		return errors.Join(cause, err)
	case !interrupted || kept == nil:
		return cause
	}
	return exitError{exitInterrupted, fmt.Errorf("interrupted; the same command continues from %s", strings.Join(kept, " and "))}
}

// finish is called once the model is safely written.
func (r *trainingRun) finish(model *predictor.Predictor, frames int) {
	r.store.clean()
	if r.checkpoint != "" {
		_ = os.Remove(r.checkpoint) // one that is left does no harm
	}
	r.cmd.PrintErrf("mrfopt: trained %d weights on %d frames, with graph %s and strength %g: %s\n",
		len(model.Model.Weights), frames, model.Encoder.Graph, model.Strength, r.state())
	if len(model.Encoder.Forbidden) > 0 {
		r.cmd.PrintErrf("mrfopt: forbidding %d transitions that training never saw; --transitions all allows them\n", len(model.Encoder.Forbidden))
	}
}
