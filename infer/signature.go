package infer

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"strings"

	"github.com/cespare/xxhash/v2"

	"mrfopt/infer/decompose"
)

// Signature lists the settings on which a result depends, each as its name and value. It is the same in every process,
// so stored work can be compared with the run that would continue it.
func (s Settings) Signature() []string {
	backendName, initial := "auto", "none"
	if s.Backend != nil {
		backendName = s.Backend.Name()
	}
	if s.Initial != nil {
		initial = fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(*s.Initial)))
	}
	if len(s.Slaves) == 0 {
		s.Slaves = []decompose.Kind{decompose.Trees}
	}
	var slaves []string
	for _, kind := range s.Slaves {
		slaves = append(slaves, path.Base(runtime.FuncForPC(reflect.ValueOf(kind).Pointer()).Name()))
	}
	return []string{
		fmt.Sprint("method ", cmp.Or(s.Method, Auto)),
		fmt.Sprint("backend ", backendName),
		fmt.Sprint("backend options ", strings.TrimPrefix(fmt.Sprint(s.BackendOptions), "map")),
		fmt.Sprint("time limit ", cmp.Or(s.TimeLimit, DefaultTimeLimit)),
		fmt.Sprint("memory limit ", s.MemoryLimit), // The default differs between machines.
		fmt.Sprint("gap ", s.Gap),
		fmt.Sprint("initial answer ", initial),
		fmt.Sprint("marginals ", s.Marginals),
		fmt.Sprint("edge marginals ", s.EdgeMarginals),
		fmt.Sprint("best ", s.Best),
		fmt.Sprint("literal ", s.Literal),
		fmt.Sprint("slaves ", slaves),
		fmt.Sprint("steps ", cmp.Or(s.Steps, DefaultSteps)),
		fmt.Sprint("start ", cmp.Or(s.Start, StartQP)),
		fmt.Sprint("seed ", s.Seed),
	}
}
