//go:build cgo && unix

package lpsolve

import (
	"context"
	"testing"
	"time"

	"mrfopt/backend"
	"mrfopt/backend/backendtest"
)

func TestDeadlineWhileAnotherSolves(t *testing.T) {
	backendtest.Require(t, Backend{})
	turn <- struct{}{}
	defer func() { <-turn }()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	p := &backend.Program{}
	p.AddVariable(1, 0, 1)
	session, err := Backend{}.Open(ctx, p)
	if err != nil {
		t.Fatal(err)
	}
	if s, err := session.Solve(ctx, backend.Limits{}); err != nil || s.Stop != backend.Cancelled {
		t.Errorf("stopped as %q with the error %v", s.Stop, err)
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}
