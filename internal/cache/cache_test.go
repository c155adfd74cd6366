package cache

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/crdsmith/crdsmith/internal/testutil"
	"github.com/crdsmith/crdsmith/internal/testutil/random"
)

var name = KeyOf("table")

func keep[T any](dir string, key Key, value T) {
	store := Open(dir)
	Put(store.Table(name), key, value)
	store.Flush()
}

func find[T any](dir string, key Key) (T, bool) { return Get[T](Open(dir).Table(name), key) }

func filesIn(t *testing.T, dir string) (paths []string) {
	t.Helper()
	if err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestAValueComesBackAsItWasAndOnlyForItsKey(t *testing.T) {
	dir := t.TempDir()
	want := map[string]any{"password": "hunter2-\xff", "whole": int64(1), "real": 1.5, "none": nil, "empty": []any{}, "inner": map[string]any{}}
	keep(dir, KeyOf(1), want)
	if got, _ := find[map[string]any](dir, KeyOf(1)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	if _, isFound := find[map[string]any](dir, KeyOf(2)); isFound {
		t.Error("another key has a value")
	}
	other := Open(dir)
	other.build[0]++
	if _, isFound := Get[map[string]any](other.Table(name), KeyOf(1)); isFound {
		t.Error("another build sees the value")
	}
	if stored := testutil.Must(os.ReadFile(filesIn(t, dir)[0])); bytes.Contains(stored, []byte("hunter2")) {
		t.Error("the file shows the value")
	}
}

func TestDamageLosesValuesAndChangesNone(t *testing.T) {
	dir, r := t.TempDir(), random.New(1)
	for i := range 5 {
		keep(dir, KeyOf(i), i)
	}
	path := filesIn(t, dir)[0]
	sound, lost := testutil.Must(os.ReadFile(path)), 0
	for range 500 {
		damaged := bytes.Clone(sound)
		damaged[r.IntN(len(damaged))] = byte(r.IntN(256))
		if err := os.WriteFile(path, damaged[:random.Pick(r, len(damaged), r.IntN(len(damaged)))], 0o600); err != nil {
			t.Fatal(err)
		}
		for i := range 5 {
			if got, isFound := find[int](dir, KeyOf(i)); !isFound {
				lost++
			} else if got != i {
				t.Fatalf("%d came back as %d", i, got)
			}
		}
		keep(dir, KeyOf(0), 0)
		if _, isFound := find[int](dir, KeyOf(0)); !isFound {
			t.Fatal("a damaged table takes no new value")
		}
	}
	if lost == 0 {
		t.Error("nothing was damaged")
	}
}

func TestNothingIsKeptWithoutAPlaceOrAfterAChange(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"", file} {
		keep(dir, KeyOf(1), 1)
		if _, isFound := find[int](dir, KeyOf(1)); isFound {
			t.Errorf("%q keeps a value", dir)
		}
	}
	dir := t.TempDir()
	store := Open(dir)
	Put(store.Table(name), KeyOf(1), 1)
	store.Abandon()
	store.Flush()
	if files := filesIn(t, dir); files != nil {
		t.Errorf("an abandoned store wrote %v", files)
	}
}

func TestConcurrentRunsGetTheirOwnValues(t *testing.T) {
	dir := t.TempDir()
	var runs sync.WaitGroup
	for i := range 200 {
		runs.Go(func() {
			keep(dir, KeyOf(i%10), i%10)
			if got, isFound := find[int](dir, KeyOf(i%7)); isFound && got != i%7 {
				t.Errorf("%d came back as %d", i%7, got)
			}
		})
	}
	runs.Wait()
	if files := filesIn(t, dir); len(files) != 1 {
		t.Errorf("the runs left %v", files)
	}
}

func TestATableDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir, value := t.TempDir(), make([]byte, leastTable/10)
	for i := range 30 {
		store := Open(dir)
		Get[[]byte](store.Table(name), KeyOf(0))
		Put(store.Table(name), KeyOf(i), value)
		store.Flush()
	}
	for i, want := range map[int]bool{0: true, 1: false, 28: true, 29: true} {
		if _, isFound := find[[]byte](dir, KeyOf(i)); isFound != want {
			t.Errorf("value %d is kept: %t", i, isFound)
		}
	}
}

func TestAFullBucketDropsItsOldestTables(t *testing.T) {
	dir := t.TempDir()
	keep(dir, KeyOf(1), 1)
	bucket := filepath.Dir(filesIn(t, dir)[0])
	for age, name := range []string{"newer", "older"} {
		path := filepath.Join(bucket, name)
		file := testutil.Must(os.Create(path))
		if err := file.Truncate(MaxSize / buckets * 2 / 3); err != nil || file.Close() != nil || os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -1-age)) != nil {
			t.Fatal("cannot fill the bucket")
		}
	}
	keep(dir, KeyOf(2), 2)
	if files := filesIn(t, dir); len(files) != 2 || filepath.Base(files[1]) != "newer" || Size(dir) > MaxSize/buckets {
		t.Errorf("the bucket has %v", files)
	}
}
