// Package library makes a backend of a shared library, and finds the files of solvers.
package library

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mrfopt/backend"
	"mrfopt/backend/driver"
)

// Library describes a solver that is loaded at run time.
type Library struct {
	// Name is the backend's, and Title the library's in messages. The variable MRFOPT_NAME_LIB names its file.
	Name, Title string
	Classes     backend.Class
	// Files lists its possible paths within a library folder.
	Files []string
	// Install says how to install it.
	Install string
	// Major is the version that the bindings are for, and Minor the least of it that may be used.
	Major, Minor int32
	// Leniency returns the loosest tolerance among the options, and whether they make the solver ignore its context.
	Leniency func(options map[string]string) (tolerance float64, heedless bool)

	// The rest are nil in a build without cgo.

	// Bind makes a file the library in use, and returns the parts of its version.
	Bind func(path string) ([]int32, error)
	// Check refuses bad options.
	Check func(options map[string]string) error
	// Engine is a driver.Loader under the tuning.
	Engine func(tuning backend.Tuning, p *backend.Program, careful bool) (driver.Engine, error)

	once sync.Once
	info backend.Info
	err  error
}

// Backend is the backend of the library that L stands for. The zero value is ready to use.
type Backend[L interface{ Library() *Library }] struct {
	of     L
	tuning *backend.Tuning
}

// Name implements backend.Backend.
func (b Backend[L]) Name() string { return b.of.Library().Name }

// Classes implements backend.Backend.
func (b Backend[L]) Classes() backend.Class { return b.of.Library().Classes }

// Load finds the library, or takes the file that its variable names.
func (b Backend[L]) Load() (backend.Info, error) {
	l := b.of.Library()
	l.once.Do(func() { l.info, l.err = l.load() })
	return l.info, l.err
}

// Open starts a session on p.
func (b Backend[L]) Open(_ context.Context, p *backend.Program) (backend.Session, error) {
	return driver.Open(b, p, func(p *backend.Program, careful bool) (driver.Engine, error) {
		return b.of.Library().Engine(b.given(), p, careful)
	})
}

// Tune takes the solver's own options, other than those for its time limit, gap and log. It loads the library.
func (b Backend[L]) Tune(tuning backend.Tuning) (backend.Backend, error) {
	if _, err := b.Load(); err != nil {
		return nil, err
	}
	tuning.Options, b.tuning = maps.Clone(tuning.Options), &tuning
	return b, b.of.Library().Check(tuning.Options)
}

// Leniency makes the backend a driver.Lenient.
func (b Backend[L]) Leniency() (float64, bool) { return b.of.Library().Leniency(b.given().Options) }

func (b Backend[L]) given() backend.Tuning {
	if b.tuning == nil {
		return backend.Tuning{}
	}
	return *b.tuning
}

// load tries each candidate file in turn.
func (l *Library) load() (backend.Info, error) {
	if l.Bind == nil {
		return backend.Info{}, fmt.Errorf("%w: this build cannot load %s. Build on Linux or macOS with a C compiler and CGO_ENABLED=1",
			backend.ErrUnavailable, l.Title)
	}
	variable := "MRFOPT_" + strings.ToUpper(l.Name) + "_LIB"
	if named := os.Getenv(variable); named != "" {
		info, err := l.open(named)
		if err != nil {
			err = fmt.Errorf("%w: %s names %s, which is not a usable %s library: %w. Correct or unset it",
				backend.ErrUnavailable, variable, named, l.Title, err)
		}
		return info, err
	}
	var refused strings.Builder
	for _, folder := range folders() {
		for _, file := range l.Files {
			path := filepath.Join(folder, file)
			if _, err := os.Stat(path); err != nil {
				continue
			}
			info, err := l.open(path)
			if err == nil {
				return info, nil
			}
			fmt.Fprintf(&refused, " Refused %s: %v.", path, err)
		}
	}
	return backend.Info{}, fmt.Errorf("%w: no usable %s library in %s.%s To install it, %s; or set %s to its file",
		backend.ErrUnavailable, l.Title, strings.Join(folders(), ", "), &refused, l.Install, variable)
}

func (l *Library) open(path string) (backend.Info, error) {
	path, _ = filepath.Abs(path) // The loader would search for a bare name. After a failure, binding fails too.
	parts, err := l.Bind(path)
	if err != nil {
		return backend.Info{}, err
	}
	version := strings.ReplaceAll(strings.Trim(fmt.Sprint(parts), "[]"), " ", ".")
	if parts[0] != l.Major || parts[1] < l.Minor {
		return backend.Info{}, fmt.Errorf("it is version %s, and %d.%d or a later %[2]d.x is needed", version, l.Major, l.Minor)
	}
	return backend.Info{Version: version, Path: path}, nil
}
