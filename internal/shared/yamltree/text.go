package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text turns bytes into text as kubectl does: UTF-8, or UTF-16 after a byte order mark.
// Of what is no text it returns the start, with the error.
func Text(r io.Reader) ([]byte, error) { return readText(r, maxFileBytes) }

// FileText is [Text] for a file.
func FileText(path string) ([]byte, error) { return readFile(path, maxFileBytes) }

// readText reads in parts, so that endless input is refused before it is copied.
func readText(r io.Reader, limit int) ([]byte, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	var parts [][]byte
	for size := 0; size <= limit; {
		part, err := io.ReadAll(io.LimitReader(decoded, 1<<20))
		if bytes.IndexByte(part, 0) >= 0 { // neither YAML nor JSON allows it
			return part, errors.New("not text that kubectl can read: save it as UTF-8")
		} else if err != nil || len(part) == 0 {
			return bytes.Join(parts, nil), err
		}
		parts, size = append(parts, part), size+len(part)
	}
	return nil, errLargerThan(limit)
}

func readFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // reading the file that the user names is the job
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, errLargerThan(limit)
	}
	return readText(file, limit)
}

func errLargerThan(limit int) error {
	return fmt.Errorf("larger than the limit of %d MiB for one file", limit>>20)
}
