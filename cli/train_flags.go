package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"mrfopt/infer"
	"mrfopt/learn"
	"mrfopt/learn/data"
	"mrfopt/learn/features"
	"mrfopt/learn/predictor"
)

type trainFlags struct {
	dataFlags
	tracker                       trackerFlags
	columns                       data.Columns
	recipe                        predictor.Recipe
	comparison                    predictor.Comparison
	output, loss, batch, strength string
	folds, repeats                int
	sizedBox, test, methods       []string
	classLoss                     map[string]string
	compared                      infer.Settings // with the options of every method that --compare runs
	resume, restart               bool
	compare, asJSON               bool
}

func (f *trainFlags) addColumns(flags *pflag.FlagSet) {
	c := &f.columns
	flags.StringSliceVar(&c.Frame, "frame", nil, "`columns` that name a frame, with the time last (default frame)")
	flags.StringVar(&c.Label, "label", "", "`column` of labels (default label)")
	flags.StringVar(&c.Split, "split", "", "`column` that says train or test (default split, if there is one)")
	flags.StringVar(&c.Group, "group", "", "`column` of true groups (default group, if there is one)")
	flags.StringSliceVar(&c.Features, "features", nil, "`columns` of numbers; patterns such as 'f*' work")
	flags.StringSliceVar(&c.Scores, "scores", nil, "`columns` of a classifier's probabilities or logits; patterns work")
	flags.StringSliceVar(&c.Categories, "categories", nil, "`columns` of names; r+g+b joins several into one")
	flags.StringSliceVar(&c.Box, "box", nil, "`columns` of a box: left,top,right,bottom")
	flags.StringSliceVar(&f.sizedBox, "sized-box", nil, "`columns` of a box: left,top,width,height")
	flags.StringSliceVar(&c.Position, "position", nil, "`columns` of a position: x,y")
	flags.StringSliceVar(&c.Velocity, "velocity", nil, "`columns` of a velocity (default from the tracks)")
	flags.StringVar(&c.Track, "track", "", "`column` that identifies a person over time")
	flags.StringVar(&c.Pose, "pose", "", "`column` of poses: 1 right, 2 front-right, ... 8 back-right")
	flags.StringVar(&c.Angle, "angle", "", "`column` of the direction that a person faces, in radians from +x towards +y")
	flags.BoolVar(&c.Degrees, "degrees", false, "--angle is in degrees")
	flags.StringSliceVar(&c.Ignore, "ignore", nil, "`labels` to neither learn nor score")
	flags.StringToStringVar(&c.Names, "names", nil, "rename labels by a `list` such as 1=walk,2=talk")
}

func (f *trainFlags) addModel(flags *pflag.FlagSet) {
	o := &f.recipe.Options
	flags.StringVarP((*string)(&o.Graph), "graph", "g", "", "see above (default for a table: observed if it has groups, else latent)")
	flags.IntVarP(&o.MaxDegree, "max-degree", "d", 0, "most edges at a node (by default, edges form groups)")
	flags.IntVar(&o.Neighbours, "neighbours", features.DefaultNeighbours, "candidate partners of a node in an unknown graph")
	flags.BoolVar(&o.Scene, "scene", false, "add a label for the whole frame, its most common one, joined to every node")
	flags.StringVar(&f.columns.Scene, "scene-label", "", "as --scene, with the label in this `column`")
	flags.IntVar(&o.Window, "window", 0, "in a chain or grid, add the features of nodes within this many steps")
	flags.StringVar((*string)(&o.Transitions), "transitions", string(features.LikelyTransitions),
		"in a chain, allow all, only those seen in training, or auto: all but those clearly avoided there")
	flags.BoolVar(&o.PairInputs, "pair-inputs", false, "give each pair the features of its two nodes")
}

func (f *trainFlags) addTraining(flags *pflag.FlagSet) {
	s := &f.recipe.Settings
	flags.StringVar(&f.loss, "loss", "hamming", "hamming, or balanced for classes of equal total weight")
	flags.StringToStringVar(&f.classLoss, "class-loss", nil, "loss for missing each class, as a `list` such as walk=1,fall=5")
	flags.Float64Var(&s.EdgeLoss, "edge-loss", 1, "loss for a wrong or missing edge of an observed graph")
	flags.StringVar((*string)(&s.Regulariser), "regulariser", string(learn.L2), "l2 or l1")
	flags.StringVar(&f.strength, "strength", "",
		"weight of the regulariser: a `number`, usual (by the length of the tracks), or auto to cross-validate (default usual; with --folds, auto)")
	flags.StringVar((*string)(&s.Trainer), "trainer", string(learn.Decomposition), "on a fixed graph: dd, or inference to run --method at each step")
	flags.IntVar(&s.Epochs, "epochs", 0, "passes over the data (default until the objective settles)")
	flags.StringVar(&f.batch, "batch", "auto", "samples in a step: a number, auto or all")
	flags.Uint64Var(&s.Seed, "seed", 0, "seed for the order of the samples, and for the folds")
	flags.BoolVar(&f.restart, "restart", false, "start over, discarding an unfinished run")
	flags.BoolVar(&f.resume, "resume", false, "use MODEL.checkpoint even if it is past --epochs; otherwise a run continues by default")
}

// complete turns the flags into columns and a recipe, or a usage error.
func (f *trainFlags) complete() (err error) {
	s, o := &f.recipe.Settings, &f.recipe.Options
	for _, word := range []*string{(*string)(&o.Graph), (*string)(&s.Regulariser), (*string)(&s.Trainer), (*string)(&o.Transitions), &f.loss, &f.batch} {
		*word = strings.ToLower(*word)
	}
	if f.sizedBox != nil {
		f.columns.Box, f.columns.BoxSized = f.sizedBox, true
	}
	f.recipe.Balanced = f.loss == "balanced"
	f.recipe.ClassLoss, err = numbersOf("loss", f.classLoss)
	if err == nil && f.methods != nil {
		f.comparison.Methods, err = parseMethods(f.methods)
	}
	if err != nil {
		return usage(err)
	}
	f.compared, err = f.settings(f.otherMethods()...)
	if err != nil {
		return err
	}
	s.Inference = f.compared.WithOptionsOf(f.compared.Method, infer.DD)
	var named bool
	s.Batch, named = map[string]int{"auto": 0, "all": learn.AllSamples}[f.batch]
	if !named {
		s.Batch, err = strconv.Atoi(f.batch)
	}
	switch {
	case err != nil:
		err = errors.New("--batch takes a number, auto or all")
	case f.loss != "hamming" && !f.recipe.Balanced:
		err = fmt.Errorf("unknown loss %q; choose hamming or balanced", f.loss)
	case s.EdgeLoss == 0:
		err = errors.New("--edge-loss must be above 0")
	case f.resume && !f.hasModelFile():
		err = errors.New("--resume needs -o with a file")
	}
	return usage(cmp.Or(err, f.parseStrength(), f.checkScoring(), f.columns.Check(), o.Check(), s.Check()))
}

func (f *trainFlags) parseStrength() error {
	switch strings.ToLower(f.strength) {
	case "":
		f.recipe.ChooseStrength = f.folds > 0
	case "auto":
		f.recipe.ChooseStrength = true
	case "usual":
	default:
		strength, err := strconv.ParseFloat(f.strength, 64)
		if err != nil || strength == 0 {
			return errors.New("--strength takes a number above 0, usual or auto")
		}
		f.recipe.Settings.Strength = strength
	}
	return nil
}

// scores reports whether the run prints a table of scores.
func (f *trainFlags) scores() bool { return f.compare || f.folds > 0 }

// checkScoring reports a fault in the flags of --compare and --folds.
func (f *trainFlags) checkScoring() error {
	graph := f.recipe.Options.Graph
	switch {
	case f.folds < 0 || f.folds == 1 || f.repeats < 1 || max(f.folds, f.repeats) > mostFolds || f.folds == 0 && !f.compare && f.output == "":
		return fmt.Errorf("--folds takes 2 to %d, and --repeats 1 to %d", mostFolds, mostFolds)
	case f.repeats > 1 && f.folds == 0:
		return errors.New("--repeats needs --folds")
	case !f.compare && (f.test != nil || f.methods != nil) || !f.scores() && f.asJSON:
		return errors.New("--test, --methods and --json need --compare; --json also serves --folds")
	case f.compare && graph != "" && !graph.Unknown():
		return errors.New("--compare needs graph latent or observed")
	case f.scores() && f.output == standardStream:
		return errors.New("--compare and --folds need standard output for their table; write the model to a file")
	}
	return nil
}

// otherMethods lists the methods besides --method whose options have a use.
func (f *trainFlags) otherMethods() []infer.Method {
	others := f.comparison.Methods
	if f.compare && others == nil {
		others = infer.Methods()
	}
	if f.recipe.Settings.Trainer == learn.Decomposition {
		others = append(slices.Clip(others), infer.DD)
	}
	return others
}
