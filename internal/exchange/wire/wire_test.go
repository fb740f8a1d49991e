package wire

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/ndarray"
)

const (
	dense = `{"call":"c","g":[["a",">u2",[2,2],"F",8]],"problems":[[["unary","|u1",[2,1],"C",2],["table","|i1",[1,1],"C",1],` +
		`["weights","<i8",[1],"positions",8],["weights","|u1",[2,2],"sparse",1],["max_degree","|b1",[],"C",1]]]}` + "\n"
	data = "\x00\x01\x00\x02\x00\x03\x00\x04" + "\x05\x06" + "\xff" + "\x02\x00\x00\x00\x00\x00\x00\x00" + "\x07" + "\x01"
)

func TestAnUnusableArrayKeepsTheStreamInStep(t *testing.T) {
	reader := NewReader(strings.NewReader(strings.Replace(dense, ">u2", "<c2", 1) + data + dense + data))
	if request, err := reader.Next(); err != nil || !strings.Contains(request.Fault.Error(), "a: its dtype") {
		t.Fatalf("got %+v, %v", request, err)
	}
	request, err := reader.Next()
	if err != nil || request.Fault != nil || request.Call != "c" || !slices.Equal(request.Groups["g"][0].Floats(), []float64{1, 3, 2, 4}) {
		t.Fatalf("got %+v, %v", request, err)
	}
	if weights := request.Problems[0][2]; !slices.Equal(weights.Floats(), []float64{0, 0, 7, 0}) {
		t.Errorf("the sparse matrix is %v", weights.Floats())
	}
	if _, err := reader.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
}

func TestReplyAlignsItsArrays(t *testing.T) {
	var reply Reply
	reply.Record(func() { reply.Number("x", math.Inf(-1)); reply.Number("y", 2) }, ndarray.Of("a", []bool{true}), ndarray.Of("b", []bool{false, true}, 2))
	var out strings.Builder
	want := `{"records":[[{"x":-Infinity,"y":2e+00},[["a","|b1",[],0],["b","|b1",[2],8]]]],"bytes":16}` + "\n\x01\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00"
	if err := reply.Send(&out, nil); err != nil || out.String() != want {
		t.Errorf("got %q, %v", &out, err)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(dense + data)
	f.Add(`{"problems":[[["unary","|u1",[1,2,2],"F",4],["grid","|u1",[],"C",1],["table","|u1",[2,2],"C",4],` +
		`["weights_right","|u1",[1,1],"C",1],["weights_down","|u1",[],"C",1]]]}` + "\nabcd\x04efghij")
	f.Add(`{"problems":[[["unary","|u1",[2,1],"C",2],["pairs","|u1",[1,2],"C",2],["tables","|u1",[2,1,1],"C",2],["table_index","|u1",[1],"C",1],` +
		`["ports","|S1",[2],"C",2],["a_cost","|u1",[2],"C",2]]]}` + "\nab\x00\x01cd\x01aaef")
	f.Fuzz(func(t *testing.T, text string) {
		reader := NewReader(strings.NewReader(text))
		reader.maxBytes = 1 << 10
		request, err := reader.Next()
		if err != nil || request.Fault != nil || len(request.Problems) == 0 {
			return
		}
		set, err := arrayform.New(request.Problems[0])
		if err != nil || set.ProblemBytes() > 1<<24 {
			return
		}
		if p, err := set.Problem(set.Len()-1, ""); err == nil {
			if _, err := arrayform.Encode(p); err != nil {
				t.Fatal(err)
			}
		}
	})
}
