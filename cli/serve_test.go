package cli

import "testing"

// The tests in python/ cover the calls in full. This one needs no Python.
func TestServeAnswersEachRequestInTurn(t *testing.T) {
	const unary = `["unary","|u1",[1,2],"C",2]`
	requests := `{"call":"solve","keywords":[["method","|S4",[],"C",4],` + unary + "]}\ndual\x05\x03" +
		`{"call":"solve","keywords":[["gap","|i1",[],"C",1],` + unary + "]}\n\xff\x05\x03" +
		`{"call":"solve_batch","keywords":[],"problems":[[` + unary + "],[]]}\n\x07\x08" +
		`{"call":"score","keywords":[` + unary + `],"answer":[["labels","|u1",[1],"C",1]]}` + "\n\x05\x03\x00"
	wantText(t, execute(t, exitOK, requests, "serve").stdout,
		`"energy":3e+00`, `"method":"dual"`, `{"error":"gap is \"-1\": expected`,
		`"energy":7e+00`, "problem 1: there is no array named unary", `[[{"energy":5e+00},[]]]`)
	wantText(t, execute(t, exitFailed, "nonsense\n", "serve").stderr, "the request is damaged")
}
