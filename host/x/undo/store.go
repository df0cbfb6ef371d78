package undo

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Folder is the name of the store in the jaigent home.
const Folder = "undo"

// limits bound a store.
type limits struct {
	file, run, total int64 // bytes
	runs             int   // in one workspace
	age              time.Duration
}

var defaultLimits = limits{file: 64 << 20, run: 256 << 20, total: 512 << 20, runs: 1000, age: 30 * 24 * time.Hour}

// A Store holds the runs of one workspace. It is safe for concurrent use, from
// any number of processes.
type Store struct {
	Home      string // the jaigent home
	Workspace string // absolute, with links resolved

	testLimits limits
}

func (s Store) limits() limits { return cmp.Or(s.testLimits, defaultLimits) }

func (s Store) dir() string {
	sum := sha256.Sum256([]byte(s.Workspace))
	return filepath.Join(s.Home, Folder, fmt.Sprintf("%x", sum[:8]))
}

// Runs returns the runs that changed something, newest first, and an error for
// each that cannot be read.
func (s Store) Runs() (runs []*Run, unreadable []error, err error) {
	entries, err := os.ReadDir(s.dir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("cannot read the old states: %w", err)
	}
	s.prune("")
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		run := &Run{ID: entry.Name(), store: s}
		switch err := run.load(); {
		case errors.Is(err, fs.ErrNotExist): // just begun, or just pruned
		case err != nil:
			unreadable = append(unreadable, err)
		case len(run.paths) > 0:
			runs = append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return b.Started.Compare(a.Started) })
	return runs, unreadable, nil
}

// pruneIfDue prunes at most once a minute, which spares a server that makes a
// run of each call.
func (s Store) pruneIfDue(spare string) {
	marker := filepath.Join(s.Home, Folder, "pruned")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < time.Minute {
		return
	}
	_ = os.WriteFile(marker, []byte{'\n'}, 0o600) // without it, the next run prunes too
	s.prune(spare)
}

// prune deletes the oldest runs of every workspace until the limits hold, but not
// the folder spare. What it cannot read or delete waits for the next time.
func (s Store) prune(spare string) {
	type stored struct {
		dir     string
		size    int64
		changed time.Time
	}
	var all []stored
	for _, workspace := range subfolders(filepath.Join(s.Home, Folder)) {
		for _, dir := range subfolders(workspace) {
			run := stored{dir: dir}
			_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
				if err != nil {
					return nil
				}
				if info, err := entry.Info(); err == nil {
					run.size += info.Size()
					if info.ModTime().After(run.changed) {
						run.changed = info.ModTime()
					}
				}
				return nil
			})
			all = append(all, run)
		}
	}
	slices.SortFunc(all, func(a, b stored) int { return b.changed.Compare(a.changed) })
	var total int64
	counts, limits := map[string]int{}, s.limits()
	for _, run := range all {
		workspace := filepath.Dir(run.dir)
		if run.dir != spare && (total+run.size > limits.total || counts[workspace] >= limits.runs || time.Since(run.changed) > limits.age) {
			_ = os.Remove(filepath.Join(run.dir, journalName)) // first, so that half a run is never offered
			_ = os.RemoveAll(run.dir)
			continue
		}
		total += run.size
		counts[workspace]++
	}
}

func subfolders(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
