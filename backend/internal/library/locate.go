package library

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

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
