package batch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// checkpoint describes the final results at the start of a partial file, and the run that made them.
type checkpoint struct {
	Settings []string `json:"settings"`
	// Inputs is File.Inputs.
	Inputs string `json:"inputs"`
	Tally  Tally  `json:"results"`
	// Bytes and CRC are the length and the checksum of the results' text.
	Bytes int64  `json:"bytes"`
	CRC   uint32 `json:"crc"`
	// Digest chains the digests of the items that the results answer.
	Digest uint64 `json:"digest"`
	// Next, if not 0, is the digest of the item after those, whose best answer so far follows the final results.
	Next uint64 `json:"next,omitempty"`
	// Output is a hash of the output, once the run has finished.
	Output uint64 `json:"output,omitempty"`
}

// newCheckpoint returns that of a run with no results yet. It lists every setting on which a result depends.
func newCheckpoint(options Options, file File) checkpoint {
	settings := append(options.Settings.Signature(), file.Signature, fmt.Sprint("initial from previous ", options.FromPrevious))
	return checkpoint{Settings: settings, Inputs: file.Inputs, Tally: Tally{}}
}

// parseCheckpoint reads the first value of text, which the tail of a longer, earlier one may follow.
func parseCheckpoint(text []byte) (saved checkpoint, ok bool) {
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&saved)
	return saved, err == nil && saved.Tally != nil && saved.Settings != nil
}

// mismatch says how a saved run differs from this one, as far as is known before reading the items.
func (c *checkpoint) mismatch(saved *checkpoint) error {
	if !slices.Equal(c.Settings, saved.Settings) {
		return fmt.Errorf("it was made with %s, and this run has %s", without(saved.Settings, c.Settings), without(c.Settings, saved.Settings))
	}
	if c.Inputs != "" && saved.Inputs != "" && c.Inputs != saved.Inputs {
		return errors.New("it was made from other inputs")
	}
	return nil
}

// without lists the settings that are not among the others.
func without(settings, others []string) string {
	shared := func(setting string) bool { return slices.Contains(others, setting) }
	return cmp.Or(strings.Join(slices.DeleteFunc(slices.Clone(settings), shared), ", "), "other settings")
}

func chain(digest, item uint64) uint64 {
	const fnvPrime = 0x100000001b3
	return (digest ^ item) * fnvPrime
}

func (c *checkpoint) add(o *Outcome) {
	c.Tally[o.Result.Status]++
	c.Bytes += int64(len(o.Line))
	c.CRC = crc32.Update(c.CRC, crc32.IEEETable, o.Line)
	c.Digest = chain(c.Digest, o.digest)
	c.Next = 0
}

// skip returns source without the items that have results now, or ErrCannotResume if it starts with others.
func (c *checkpoint) skip(source Source, partial string) Source {
	count, want, next := c.Tally.Total(), c.Digest, c.Next
	return func(yield func(Item, error) bool) {
		position, digest := 0, uint64(0)
		for item, err := range source {
			if position < count {
				digest = chain(digest, digestOf(item, err))
			}
			if position == count-1 && digest != want || position == count && next != 0 && next != digestOf(item, err) {
				break
			}
			if position >= count && !yield(item, err) {
				return
			}
			position++
		}
		if position < count || position == count && next != 0 {
			yield(Item{}, fmt.Errorf("%w from %s: the input does not start with the problems that it answers", ErrCannotResume, partial))
		}
	}
}
