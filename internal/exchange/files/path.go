package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Compressed reports whether path names a gzip file.
func Compressed(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// Ext returns the extension of path in lower case, ignoring a final ".gz".
func Ext(path string) string { return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) }

// Special reports whether path cannot be replaced: it is no regular file, or it names an open descriptor.
func Special(path string) bool {
	descriptors := []string{"/dev/std", "/dev/fd/", "/proc/self/fd/"}
	if slices.ContainsFunc(descriptors, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// Target returns the file that writing to path changes. It follows symbolic links, also to a file that does not exist yet.
func Target(path string) string {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			folder, _ := filepath.Split(path)
			link = folder + link // Join would resolve ".." without regard to links.
		}
		path = link
	}
	return path
}

// folderOf returns the folder in which writing to path creates files.
func folderOf(path string) string {
	folder, _ := filepath.Split(Target(path))
	return folder + "."
}

// Same reports whether writing to the two paths changes the same file, which need not exist yet.
func Same(a, b string) bool {
	folderA, errA := os.Stat(folderOf(a))
	folderB, errB := os.Stat(folderOf(b))
	return errA == nil && errB == nil && os.SameFile(folderA, folderB) && filepath.Base(Target(a)) == filepath.Base(Target(b))
}

// Cause returns err without the operation and path that package os puts before it.
func Cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
