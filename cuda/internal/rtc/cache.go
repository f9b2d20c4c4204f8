package rtc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// A cache is a folder of compiled code, which processes may share. Each file is named
// by the hash of its key, and ends with the hash of its code.
type cache struct {
	dir      string // empty if there is nowhere to cache
	maxFiles int
	maxBytes int64
}

func userCache() cache {
	dir := os.Getenv("GODPP_CUDA_CACHE")
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "godpp", "cuda")
	}
	return cache{dir, 2000, 256 << 20}
}

// cacheFile matches the cache's own files. The folder may hold a user's too.
var cacheFile = regexp.MustCompile(`^[0-9a-f]{64}\.cubin(\.\d+)?$`)

func (c cache) path(key string) string {
	return filepath.Join(c.dir, fmt.Sprintf("%x.cubin", sha256.Sum256([]byte(key))))
}

// load returns nil for a file that is missing or damaged.
func (c cache) load(key string) []byte {
	if c.dir == "" {
		return nil
	}
	path := c.path(key)
	data, err := os.ReadFile(path)
	n := len(data) - sha256.Size
	if err != nil || n <= 0 || sha256.Sum256(data[:n]) != [sha256.Size]byte(data[n:]) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // marks it as used; the folder may be read-only
	return data[:n]
}

func (c cache) store(key string, code []byte) error {
	if c.dir == "" {
		return nil
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	path := c.path(key)
	temp, err := os.CreateTemp(c.dir, filepath.Base(path)+".")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	sum := sha256.Sum256(code)
	_, err = temp.Write(append(bytes.Clone(code), sum[:]...))
	if err := cmp.Or(err, temp.Close()); err != nil {
		return err
	}
	defer c.evict()
	return os.Rename(temp.Name(), path)
}

// evict removes the least recently used files that exceed the limits. It ignores
// errors, since another process may be removing the same files.
func (c cache) evict() {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && cacheFile.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, file := range files {
		if total += file.Size(); i >= c.maxFiles || total > c.maxBytes {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
