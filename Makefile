.PHONY: build solvers test race lint demo clean

build:
	go build -o bin/mrfopt ./cmd/mrfopt

solvers:
	scripts/install-solvers.sh

test: solvers
	go test ./...

race: solvers
	go test -race -short ./backend/...

lint:
	golangci-lint run ./...

demo: solvers build
	bin/mrfopt solve examples/frames.jsonl
	bin/mrfopt generate -n 200 | bin/mrfopt solve -

clean:
	rm -rf bin dist
