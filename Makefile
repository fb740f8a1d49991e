.PHONY: build solvers test test-docs test-python test-packages race fuzz dist wheel lint lint-python demo clean

build:
	go build -o bin/mrfopt ./cmd/mrfopt

solvers:
	scripts/install-solvers.sh

test: solvers
	go test $(TESTFLAGS) ./...

test-docs: solvers
	scripts/test-docs.sh

test-python: solvers build
	PATH="$(CURDIR)/bin:$$PATH" python3 -m pytest -q -rfEs -p no:cacheprovider python

test-packages: solvers
	scripts/test-packages.sh

# The tests that it leaves out are slow under the detector, and run no concurrent code that the others do not.
race: solvers
	go test -race -short -skip Conforms/MIP ./backend/... ./batch ./learn/predictor
	go test -race -run 'Cores' ./learn
	go test -race -short -skip TheTurns -run 'Workers|Interruption|Stopping|EveryMethodKeeps' ./infer/... ./internal/unknown/... ./internal/fixed/...

fuzz:
	scripts/fuzz.sh

dist: solvers
	scripts/dist.sh

wheel: solvers
	NEED_HIGHS=1 python3 -m pip wheel --quiet --no-deps --no-index --wheel-dir dist ./python

# The linter opens the paths that its cache and cgo's cached output hold, so neither may come from another checkout.
# Go keeps cgo's output apart for each checkout unless GOFLAGS has -trimpath.
lint:
	GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/lint" golangci-lint run ./...

lint-python:
	ruff check
	ruff format --check python examples
	cd python && python3 -m mypy --cache-dir ../.cache/mypy

demo: solvers build
	bin/mrfopt solve examples/frames.jsonl
	bin/mrfopt generate -n 200 | bin/mrfopt solve -

clean:
	rm -rf bin dist .cache
