package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// checkpoint describes the final results at the start of a partial file, and the items that they answer.
type checkpoint struct {
	Signature string `json:"signature"`
	Tally     Tally  `json:"results"`
	// Bytes and CRC are the length and the checksum of the results' text.
	Bytes int64  `json:"bytes"`
	CRC   uint32 `json:"crc"`
	// Digest chains the digests of the items.
	Digest uint64 `json:"digest"`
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
}

func (c *checkpoint) clone() *checkpoint {
	clone := *c
	clone.Tally = maps.Clone(c.Tally)
	return &clone
}

// skip returns source without the items that have results, or ErrCannotResume if it starts with others.
func (c *checkpoint) skip(source Source) Source {
	return func(yield func(Item, error) bool) {
		left, digest := c.Tally.Total(), uint64(0)
		for item, err := range source {
			if left == 0 {
				if !yield(item, err) {
					return
				}
				continue
			}
			var of uint64
			if err == nil {
				of = item.Digest()
			}
			if left, digest = left-1, chain(digest, of); left == 0 && digest != c.Digest {
				break
			}
		}
		if left > 0 || digest != c.Digest {
			yield(nil, fmt.Errorf("%w: the input does not start with the %d problems that have results", ErrCannotResume, c.Tally.Total()))
		}
	}
}

// checkpointFile holds a checkpoint, and a lock that keeps two runs from writing the same results.
type checkpointFile struct {
	file *os.File
	lock *flock.Flock
}

func openCheckpoint(path string) (*checkpointFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	c := &checkpointFile{file, flock.New(path)}
	// A killed run holds its lock for a moment, while the system frees its memory.
	patience, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// Any other error means that the file system has no locks, as on some clusters. That is no reason to refuse.
	if _, err := c.lock.TryLockContext(patience, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		c.close()
		return nil, errors.New("another run is writing it")
	}
	return c, nil
}

func (c *checkpointFile) load() (state checkpoint, err error) {
	// The decoder stops after the first value, and so ignores the tail of a longer, earlier one.
	if err := json.NewDecoder(c.file).Decode(&state); err != nil || state.Tally == nil {
		return state, fmt.Errorf("%s is missing or damaged", c.file.Name())
	}
	return state, nil
}

// save overwrites the checkpoint in one short write, which a kill cannot split.
func (c *checkpointFile) save(state *checkpoint) error {
	text, err := json.Marshal(state)
	if err == nil {
		_, err = c.file.WriteAt(append(text, '\n'), 0)
	}
	return err
}

func (c *checkpointFile) close() { _, _ = c.file.Close(), c.lock.Close() }
