// Package locate finds the shared library or the program of a backend.
package locate

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mrfopt/backend"
)

// Library describes a shared library.
type Library struct {
	// Title is its name in messages.
	Title string
	// Variable is the environment variable that names its file.
	Variable string
	// Files lists its possible paths within a library folder.
	Files []string
	// Install says how to install it.
	Install string
}

// Load calls open on each candidate file in turn, until one is accepted. open returns the library's version.
func (l Library) Load(open func(path string) (string, error)) (backend.Info, error) {
	named := os.Getenv(l.Variable)
	if named != "" {
		path, err := filepath.Abs(named) // The loader would search for a bare name.
		var version string
		if err == nil {
			version, err = open(path)
		}
		if err != nil {
			return backend.Info{}, fmt.Errorf("%w: %s names %s, which is not a usable %s library: %w. Correct or unset it",
				backend.ErrUnavailable, l.Variable, named, l.Title, err)
		}
		return backend.Info{Version: version, Path: path}, nil
	}
	var refused strings.Builder
	searched := folders()
	for _, folder := range searched {
		for _, file := range l.Files {
			path := filepath.Join(folder, file)
			if _, err := os.Stat(path); err != nil {
				continue
			}
			version, err := open(path)
			if err == nil {
				return backend.Info{Version: version, Path: path}, nil
			}
			fmt.Fprintf(&refused, " Refused %s: %v.", path, err)
		}
	}
	return backend.Info{}, fmt.Errorf("%w: no usable %s library in %s.%s To install it, %s; or set %s to its file",
		backend.ErrUnavailable, l.Title, strings.Join(searched, ", "), &refused, l.Install, l.Variable)
}

// WithoutCgo returns the error of a build that cannot load libraries.
func (l Library) WithoutCgo() error {
	return fmt.Errorf("%w: this build cannot load %s. Build on Linux or macOS with a C compiler and CGO_ENABLED=1",
		backend.ErrUnavailable, l.Title)
}

// Program returns the absolute path of a program. A bare name is sought on the path, and then beside the libraries.
func Program(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		return filepath.Abs(path)
	}
	for _, folder := range folders() {
		if path, missing := exec.LookPath(filepath.Join(folder, "..", "bin", name)); missing == nil && filepath.Base(name) == name {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot run %s: %w", name, errors.Unwrap(err))
}

// folders returns the folders to search, in order. scripts/install-solvers.sh knows the same ones.
func folders() []string {
	var list []string
	add := func(root string, below ...string) {
		// A relative root would load code from wherever the program happens to be run.
		folder := filepath.Join(root, filepath.Join(below...))
		if filepath.IsAbs(root) && !slices.Contains(list, folder) {
			list = append(list, folder)
		}
	}
	if executable, err := os.Executable(); err == nil {
		executable, err = filepath.EvalSymlinks(executable)
		if err == nil {
			add(filepath.Dir(executable), "..", "lib")
		}
	}
	data := os.Getenv("XDG_DATA_HOME")
	if data != "" {
		add(data, "mrfopt/solvers/lib")
	} else {
		add(os.Getenv("HOME"), ".local/share/mrfopt/solvers/lib")
	}
	add(os.Getenv("CONDA_PREFIX"), "lib")
	add(os.Getenv("HOMEBREW_PREFIX"), "lib")
	if runtime.GOOS == "darwin" {
		add("/opt/homebrew/lib")
		add("/usr/local/lib")
		return list
	}
	add("/home/linuxbrew/.linuxbrew/lib")
	machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	for _, prefix := range []string{"/usr/local", "/usr"} {
		add(prefix, "lib")
		add(prefix, "lib64")
		add(prefix, "lib", machine+"-linux-gnu")
	}
	return list
}
