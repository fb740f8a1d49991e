//go:build cgo && unix

package highs

import (
	"testing"

	"mrfopt/cgo"
)

func TestCheckBuild(t *testing.T) {
	for build, usable := range map[cgo.HighsBuild]bool{
		{Major: 1, Minor: 15, IntSize: 4}: true,
		{Major: 1, Minor: 14, IntSize: 4}: false,
		{Major: 1, Minor: 15, IntSize: 8}: false,
	} {
		if _, err := checkBuild(build); (err == nil) != usable {
			t.Errorf("%+v gave the error %v", build, err)
		}
	}
}
