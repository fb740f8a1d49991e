// Package program is the backend for any solver of MIPs that is a program: it reads an MPS file and writes a solution file.
package program

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"mrfopt/backend"
	"mrfopt/backend/driver"
	"mrfopt/backend/internal/library"
)

// preset is a solver whose command is known.
type preset struct {
	name, install string
	// command has the program and its arguments, and option the arguments that set an option, in place of {options}.
	command, option []string
	// version has the arguments with which it prints its version.
	version string
}

// The presets. Gurobi and CPLEX follow their manuals, and have not been tried.
var (
	// Cbc's preprocessing can cut off the optimum, so it serves only as a second opinion, or after a crash. The default
	// increment would pass over improvements that the driver counts on, and the inner search does not watch the clock.
	Cbc = newPreset(preset{
		name: "cbc", install: "run `scripts/install-solvers.sh cbc` or `apt-get install coinor-cbc`", version: "-quit", option: []string{"-{name}", "{value}"},
		command: strings.Fields(`cbc {model} -timeMode elapsed -seconds {seconds} -ratio {gap} -increment 1e-7 -preprocess {careful}
			-depthMiniBab -999 {options} -solve -solution {solution}`),
	})
	Gurobi = newPreset(preset{
		name: "gurobi", install: "get it from its vendor", version: "--version", option: []string{"{name}={value}"},
		command: strings.Fields("gurobi_cl Threads=1 TimeLimit={seconds} MIPGap={gap} {options} ResultFile={solution} {model}"),
	})
	CPLEX = newPreset(preset{
		name: "cplex", install: "get it from its vendor", version: "-c quit", option: []string{"set {name} {value}"},
		command: []string{
			"cplex", "-c", "set threads 1", "set timelimit {seconds}", "set mip tolerances mipgap {gap}", "{options}",
			"read {model}", "optimize", "write {solution}", "quit",
		},
	})
)

// Backend runs a program for each solve. The zero value is the backend "program", which needs the option "command".
type Backend struct {
	*preset
	*tuned
}

// tuned is a command with the user's options in it.
type tuned struct {
	words []string
	log   io.Writer
	load  func() (backend.Info, error)
}

func newPreset(p preset) Backend {
	words := slices.DeleteFunc(slices.Clone(p.command), func(word string) bool { return word == "{options}" })
	return Backend{&p, &tuned{words: words, load: sync.OnceValues(p.find)}}
}

var (
	versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)
	// cbcRefusal matches what Cbc prints about a bad option, before it goes on without it.
	cbcRefusal = regexp.MustCompile(`(?im)^.*(match(es)? for|illegal|valid range|possible options).*`)
	// misleading matches the options, and Cbc's short forms of them, under which "optimal" and "infeasible" can be false.
	misleading = regexp.MustCompile(`(?i)cuto|^inc|^dire`)
)

// find looks for the program, and asks a known one for its version.
func (p preset) find() (backend.Info, error) {
	path, err := library.Program(p.command[0])
	if err != nil {
		return backend.Info{}, fmt.Errorf("%w: %w. To install it, %s", backend.ErrUnavailable, err, p.install)
	}
	var output string
	if p.version != "" {
		output = probe(path, strings.Fields(p.version))
	}
	return backend.Info{Version: cmp.Or(versionNumber.FindString(output), "unknown"), Path: path}, nil
}

// probe returns what a program prints within a second.
func probe(path string, arguments []string) (output string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if folder, err := newScratch(); err == nil { // A solve meets any error again.
		defer folder.remove()
		output, _ = folder.run(ctx, path, arguments, time.Second, nil)
	}
	return output
}

// Name returns that of the preset, or "program".
func (b Backend) Name() string { return cmp.Or(b.preset, &preset{name: "program"}).name }

// Classes returns MIP.
func (Backend) Classes() backend.Class { return backend.MIP }

// Load finds the program.
func (b Backend) Load() (backend.Info, error) {
	if b.tuned == nil {
		return backend.Info{}, fmt.Errorf("%w: %s", backend.ErrUnavailable, commandHelp)
	}
	return b.load()
}

const commandHelp = `name the solver in the backend option command, as in command="highs {model} --solution_file {solution}"`

// Open starts a session on p.
func (b Backend) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, func(p *backend.Program, careful bool) (driver.Engine, error) {
		return &engine{backend: b, program: p, careful: careful}, nil
	})
}

// Tune passes the options of a preset on to its program. The backend "program" takes only "command": a program and its
// arguments, quoted as for a shell but run without one. In them, {model} and {solution} stand for the two files,
// {seconds} for the time limit and {gap} for the relative gap.
func (b Backend) Tune(tuning backend.Tuning) (backend.Backend, error) {
	names := slices.Sorted(maps.Keys(tuning.Options))
	if b.preset != nil {
		var options []string
		for _, name := range names {
			if misleading.MatchString(name) {
				return nil, fmt.Errorf("%w: %s would let %s pass over the optimum; to stop early, set a gap", backend.ErrOption, name, b.name)
			}
			for _, word := range b.option {
				options = append(options, strings.NewReplacer("{name}", name, "{value}", tuning.Options[name]).Replace(word))
			}
		}
		if info, err := b.Load(); err == nil && b.preset == Cbc.preset && options != nil {
			if refusal := cbcRefusal.FindString(probe(info.Path, append(slices.Clip(options), "-quit"))); refusal != "" {
				return nil, fmt.Errorf("%w: Cbc says %q", backend.ErrOption, refusal)
			}
		}
		place := slices.Index(b.command, "{options}")
		return Backend{b.preset, &tuned{slices.Concat(b.command[:place], options, b.command[place+1:]), tuning.Log, b.load}}, nil
	}
	command := tuning.Options["command"]
	words, err := shellquote.Split(command)
	switch {
	case len(names) > 1 || len(names) == 1 && names[0] != "command":
		return nil, fmt.Errorf("%w: program takes only the option command, and not %v; put the others in it", backend.ErrOption, names)
	case err != nil:
		return nil, fmt.Errorf("%w: command: %w", backend.ErrOption, err)
	case !strings.Contains(command, "{model}") || !strings.Contains(command, "{solution}"):
		return nil, fmt.Errorf("%w: program needs a command with {model} and {solution}; %s", backend.ErrOption, commandHelp)
	}
	return Backend{nil, &tuned{words, tuning.Log, sync.OnceValues(preset{command: words, install: "see its own manual"}.find)}}, nil
}
