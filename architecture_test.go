package mrfopt_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists the top folders from the lowest up. A file may import its own layer and those before it.
var layers = [][]string{
	{"mrf"}, {"backend", "cgo"}, {"formulation", "export"}, {"infer"}, {"learn", "track", "bench", "picture"}, {""}, {"batch"},
	{"cli"}, {"cmd", "examples", "scripts"},
}

func layerOf(folder string) int {
	if folder == "backend/program/" { // It writes and reads the files of other solvers.
		return layerOf("export/")
	}
	top, _, _ := strings.Cut(folder, "/")
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, top) })
}

// importFault says why a package in folder may not import path, or returns "".
func importFault(folder, path string) string {
	own, ours := strings.CutPrefix(path+"/", "mrfopt/")
	switch {
	case path == "C" && folder != "cgo/":
		return "only package cgo calls C"
	case !ours || strings.HasPrefix(own, "internal/"):
		return ""
	case slices.Contains([]string{"backend/highs/", "backend/lpsolve/", "backend/native/", "backend/scip/", "backend/program/"}, own) && folder != "infer/" && layerOf(folder) < layerOf("examples"):
		return "only package infer names a backend"
	case strings.HasPrefix(folder, "internal/"):
		if layerOf(own) >= layerOf("infer") {
			return "helpers stay below the methods"
		}
	case layerOf(own) > layerOf(folder):
		return "it is a higher layer"
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		folder, _ := filepath.Split(filepath.ToSlash(name))
		for _, spec := range file.Imports {
			if fault := importFault(folder, strings.Trim(spec.Path.Value, `"`)); fault != "" {
				t.Errorf("%s imports %s: %s", name, spec.Path.Value, fault)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
