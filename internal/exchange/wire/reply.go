package wire

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"mrfopt/internal/exchange/arrayform"
	"mrfopt/internal/exchange/files"
	"mrfopt/internal/exchange/ndarray"
	"mrfopt/mrf"
)

// Reply collects the records that answer a request. Its zero value has none.
type Reply struct {
	// Last asks the client to end this process once it has the reply.
	Last bool
	// Kind is empty, or says that this is a message which comes before the reply.
	Kind string

	records jx.Writer
	data    []byte
	// places has the place in its batch of each record of a Stream.
	places []int
}

// Record adds a record. scalars, unless it is nil, calls Text, Number and Raw for those that it has.
func (r *Reply) Record(scalars func(), arrays ...ndarray.Array) {
	w := &r.records
	if len(w.Buf) > 0 {
		w.Comma()
	}
	w.RawStr("[{")
	if scalars != nil {
		scalars()
	}
	w.RawStr("},[")
	for k, a := range arrays {
		if k > 0 {
			w.Comma()
		}
		r.addArray(&a)
	}
	w.RawStr("]]")
}

func (r *Reply) addArray(a *ndarray.Array) {
	const alignment = 8
	w := &r.records
	dtype, data := a.Raw()
	w.ArrStart()
	w.Str(strings.ToValidUTF8(a.Name, "\uFFFD"))
	w.Comma()
	w.Str(dtype)
	w.RawStr(",[")
	for axis, length := range a.Shape {
		if axis > 0 {
			w.Comma()
		}
		w.Int(length)
	}
	w.RawStr("],")
	w.Int(len(r.data))
	w.ArrEnd()
	r.data = append(r.data, data...)
	r.data = append(r.data, make([]byte, -len(data)&(alignment-1))...)
}

func (r *Reply) key(name string) {
	if r.records.Buf[len(r.records.Buf)-1] != '{' {
		r.records.Comma()
	}
	r.records.FieldStart(name)
}

// Text adds a string to the current record.
func (r *Reply) Text(name, value string) {
	r.key(name)
	r.records.Str(strings.ToValidUTF8(value, "\uFFFD"))
}

// Number adds a float to the current record, as Python's json module writes one.
func (r *Reply) Number(name string, value float64) {
	r.key(name)
	switch {
	case math.IsNaN(value):
		r.records.RawStr("NaN")
	case math.IsInf(value, 1):
		r.records.RawStr("Infinity")
	case math.IsInf(value, -1):
		r.records.RawStr("-Infinity")
	default:
		r.records.Buf = strconv.AppendFloat(r.records.Buf, value+0, 'e', -1, 64) // adding zero turns −0 into 0
	}
}

// Raw adds a JSON value to the current record.
func (r *Reply) Raw(name string, value []byte) {
	r.key(name)
	r.records.Raw(value)
}

// Result adds a record with the fields of a result.
func (r *Reply) Result(result *mrf.Result) {
	var arrays []ndarray.Array
	for _, field := range arrayform.Fields {
		if field.Array != nil && field.In(result) {
			arrays = append(arrays, field.Array(result))
		}
	}
	r.Record(func() {
		r.Raw("id", files.JSONID(result.ID, result.NumericID))
		for _, field := range arrayform.Fields {
			switch {
			case !field.In(result):
			case field.Text != nil:
				r.Text(field.Name, field.Text(result))
			case field.Number != nil:
				r.Number(field.Name, field.Number(result))
			case field.Flag != nil:
				r.Raw(field.Name, strconv.AppendBool(nil, field.Flag(result)))
			}
		}
	}, arrays...)
}

// Send writes the reply, or fault in its place if that is not nil.
func (r *Reply) Send(w io.Writer, fault error) error {
	var message jx.Writer
	if fault != nil {
		message.RawStr(`{"error":`)
		message.Str(strings.ToValidUTF8(fault.Error(), "\uFFFD"))
		message.RawStr("}\n")
	} else {
		message.RawStr(`{"records":[`)
		message.Raw(r.records.Buf)
		message.RawStr(`],"bytes":`)
		message.Int(len(r.data))
		if r.places != nil {
			message.RawStr(`,"places":` + strings.ReplaceAll(fmt.Sprint(r.places), " ", ","))
		}
		if r.Kind != "" {
			message.RawStr(`,"kind":"` + r.Kind + `"`)
		}
		if r.Last {
			message.RawStr(`,"last":true`)
		}
		message.RawStr("}\n")
		message.Raw(r.data)
	}
	_, err := w.Write(message.Buf)
	return err
}
