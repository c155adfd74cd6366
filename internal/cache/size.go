package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// MaxSize bounds a cache, in bytes.
const MaxSize = 256 << 20

// Tables are spread over buckets, so that a run which writes one looks at only a part of the cache.
const buckets = 16

// sizeOnDisk counts a small file as a whole block.
func sizeOnDisk(info fs.FileInfo) int64 { return max(info.Size(), 4<<10) }

// trim removes the files of a bucket that were used longest ago, until the rest fit.
func trim(bucket string, room int64) {
	entries, _ := os.ReadDir(bucket)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= sizeOnDisk(file); room < 0 {
			_ = os.Remove(filepath.Join(bucket, file.Name()))
		}
	}
}

// Clear removes the results in a cache's directory. If that is a link, it and other files there stay.
func Clear(dir string) error {
	if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		dir = filepath.Join(dir, format)
	}
	return os.RemoveAll(dir)
}

// Size returns the bytes that the results in a cache's directory take, as far as they can be read.
func Size(dir string) (size int64) {
	_ = filepath.WalkDir(filepath.Join(dir, format), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += sizeOnDisk(info)
			}
		}
		return nil
	})
	return size
}
