.PHONY: build solvers test test-docs race lint demo clean

build:
	go build -o bin/mrfopt ./cmd/mrfopt

solvers:
	scripts/install-solvers.sh

test: solvers
	go test ./...

test-docs: solvers
	scripts/test-docs.sh

race: solvers
	go test -race -short ./backend/...

lint:
	golangci-lint run ./...

demo: solvers build
	bin/mrfopt solve examples/frames.jsonl
	bin/mrfopt generate -n 200 | bin/mrfopt solve -

clean:
	rm -rf bin dist
