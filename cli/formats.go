package cli

import (
	"bufio"
	"bytes"
	"io"
	"regexp"

	"mrfopt/batch"
	"mrfopt/internal/exchange/files"
)

// uaiHeader matches the first word of a UAI model, after any comments.
var uaiHeader = regexp.MustCompile(`(?i)\A(\s|#[^\r\n]*[\r\n])*(MARKOV|BAYES)(\s|\z)`)

// items returns the problems of one input. Its name tells a NumPy or UAI file, and otherwise its content does.
func (in *inputs) items(opened io.Reader, name string) batch.Source {
	var r io.Reader = files.Counting{Reader: opened, Count: &in.read}
	switch files.Ext(name) {
	case ".npz", ".npy": // The second gets a message.
		return in.unobserved(name, in.readNPZ(r, files.Regular(opened), name))
	case ".uai", ".lg":
		return in.readUAI(r, name)
	case ".jsonl":
		in.batched.Store(true)
	}
	var consumed bytes.Buffer
	const searched = 64 << 10
	isUAI := uaiHeader.MatchReader(bufio.NewReader(io.LimitReader(files.NewText(io.TeeReader(r, &consumed)), searched)))
	r = io.MultiReader(&consumed, r)
	switch {
	case isUAI:
		return in.readUAI(r, name)
	case isNumPy(consumed.Bytes()):
		return in.unobserved(name, in.readNPZ(r, nil, name))
	}
	return in.unobserved(name, batch.JSON(r, name))
}
