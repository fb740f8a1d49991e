package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mrfopt/internal/exchange/files"
	"mrfopt/learn"
	"mrfopt/learn/predictor"
)

func (f *trainFlags) hasModelFile() bool { return toFile(f.output) && !files.Special(f.output) }

// trainingRun drives the trainings of a command, showing progress and keeping checkpoints.
type trainingRun struct {
	checkpoints
	cmd   *cobra.Command
	flags *trainFlags
	// beside is the checkpoint of the final training, if the model goes to a file.
	beside  string
	line    *progressLine
	began   time.Time
	history []float64
}

func newTrainingRun(cmd *cobra.Command, flags *trainFlags) *trainingRun {
	r := &trainingRun{cmd: cmd, flags: flags, line: newProgressLine(cmd.ErrOrStderr()), began: time.Now()}
	r.checkpoints = checkpoints{states: map[string][]byte{}, due: r.began.Add(checkpointInterval)}
	if flags.hasModelFile() {
		r.beside = flags.output + ".checkpoint"
	}
	return r
}

// drive is a predictor.Recipe's Drive.
func (r *trainingRun) drive(ctx context.Context, t *learn.Training, final bool) error {
	path, err := r.start(ctx, t, final)
	if err != nil {
		return err
	}
	for !t.Done() {
		err := t.Epoch(ctx)
		if err != nil && ctx.Err() == nil && len(t.History()) == 0 {
			return err // A checkpoint would only stand in the way of the corrected command.
		}
		if err != nil {
			return errors.Join(err, r.keep(path, t))
		}
		if final {
			r.history = t.History()
			r.line.show(r.state())
		}
		if time.Now().Before(r.due) {
			continue
		}
		if final && !r.line.visible() {
			r.cmd.PrintErrln("mrfopt:", r.state())
		}
		if err := cmp.Or(r.keep(path, t), r.write()); err != nil {
			r.line.clear()
			r.cmd.PrintErrln("mrfopt: going on without a checkpoint:", err)
		}
	}
	return r.keep(path, t)
}

// start returns the path of a training's checkpoint, and continues from that if it exists.
func (r *trainingRun) start(ctx context.Context, t *learn.Training, final bool) (string, error) {
	asked := r.flags.recipe.Settings.Epochs
	if !final {
		path := cachePath(t, asked)
		if !r.flags.restart {
			_ = files.Read(ctx, path, t.Restore) // With none that fits, it starts afresh.
		}
		return path, nil
	}
	r.line.clear()
	if t.Model().Labels < 2 {
		r.cmd.PrintErrln("mrfopt: learning only the graph, since the rows have no labels that differ; --label names their column")
	}
	file, err := os.ReadFile(r.beside)
	if r.flags.restart || errors.Is(err, fs.ErrNotExist) {
		return r.beside, nil
	}
	if err == nil {
		err = t.Restore(bytes.NewReader(file))
	}
	r.history = t.History()
	if asked > 0 && len(r.history) > asked && !r.flags.resume {
		err = fmt.Errorf("the checkpoint is at epoch %d, past --epochs %d; to take it as it is, add --resume", len(r.history), asked)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w; to discard it and start over, add --restart", r.beside, files.Cause(err))
	}
	r.cmd.PrintErrf("mrfopt: resuming after epoch %d\n", len(r.history))
	return r.beside, nil
}

func (r *trainingRun) state() string {
	epochs := len(r.history)
	return fmt.Sprintf("epoch %d, objective %.6g, %s", epochs, r.history[epochs-1], timeText(time.Since(r.began)))
}

// stopped keeps the work of a run that ends before its output is written.
func (r *trainingRun) stopped(cause error) error {
	err := r.write()
	if err != nil || !errors.Is(cause, context.Canceled) || len(r.states) == 0 {
		return errors.Join(cause, err)
	}
	kept := fmt.Sprintf("the checkpoints of its %d trainings", len(r.states))
	if len(r.states) == 1 {
		kept = slices.Collect(maps.Keys(r.states))[0]
	}
	return exitError{exitInterrupted, fmt.Errorf("interrupted; the same command continues from %s", kept)}
}

// finish is called once the model is safely written.
func (r *trainingRun) finish(model *predictor.Predictor, frames int) {
	r.remove()
	r.cmd.PrintErrf("mrfopt: trained %d weights on %d frames, with graph %s and strength %g: %s\n",
		len(model.Model.Weights), frames, model.Encoder.Graph, model.Strength, r.state())
	if len(model.Encoder.Forbidden) > 0 {
		r.cmd.PrintErrf("mrfopt: forbidding %d transitions that training never saw; --transitions all allows them\n", len(model.Encoder.Forbidden))
	}
}
