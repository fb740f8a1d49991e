package batch_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"mrfopt/batch"
)

type printer struct{}

func (printer) Add(o *batch.Outcome) error {
	_, err := fmt.Println(o.Result.ID, o.Result.Status, o.Result.Labels, o.Err)
	return err
}

func (printer) Flush() error { return nil }

func ExampleRun() {
	problems := strings.NewReader(`{"id": "a", "unary": [[1, 0], [0, 1]]}
{"id": "b", "unray": [[1, 0]]}`)
	if _, err := batch.Run(context.Background(), batch.JSON(problems, "frames"), batch.Options{}, printer{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// a optimal [1 0] <nil>
	// b error [] frames: line 2: unray: unknown key; did you mean "unary"?
}
