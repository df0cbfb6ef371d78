// Package workspace is the file tools' only way to the disk.
//
// A [Policy] names the workspace and the places to protect. Each tool call
// opens a [Workspace] from it and uses [Workspace.Read], [Workspace.Replace],
// [Workspace.Remove] or [Workspace.Walk].
//
// Every path takes two steps. First its links are resolved, and the result is
// judged. Then that result is opened from an [os.Root], one name at a time and
// through no link at all. The root keeps a link that is swapped in between from
// leading out of the workspace; following none keeps it from leading to a
// secret inside.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// A Policy says what the tools may touch. Its functions are called at most once
// for each Workspace, and only when needed, since places come and go while a
// server runs.
type Policy struct {
	Workspace string // absolute, with links resolved
	UserHome  string // what ~ stands for
	// Hidden lists the places that can be neither read nor changed.
	Hidden func() []Place
	// Closed lists the places that can be read but not changed.
	Closed func() []Place
	// Denied, when set, lists further hidden places for the call that ctx
	// belongs to.
	Denied func(ctx context.Context) []Place
}

// A Workspace serves one tool call. It is safe for concurrent use.
type Workspace struct {
	ctx            context.Context
	policy         Policy
	root           *os.Root
	hidden, closed func() []place
	secrets        func() (map[fileID]bool, error)
}

// Open returns a Workspace whose waits and walks end with ctx.
func (p Policy) Open(ctx context.Context) (*Workspace, error) {
	root, err := os.OpenRoot(p.Workspace)
	if err != nil {
		return nil, fmt.Errorf("cannot open the workspace: %w", err)
	}
	ws := &Workspace{ctx: ctx, policy: p, root: root}
	ws.hidden = sync.OnceValue(func() []place {
		places := append(p.Hidden(), secretTargets(p.Workspace)...)
		if p.Denied != nil {
			places = append(places, p.Denied(ctx)...)
		}
		return survey(places)
	})
	ws.closed = sync.OnceValue(func() []place { return survey(p.Closed()) })
	ws.secrets = sync.OnceValues(ws.linkedSecrets)
	return ws, nil
}

// Close releases the workspace. Files that are open stay usable.
func (ws *Workspace) Close() error { return ws.root.Close() }

// Hides reports whether a tool must not show a path, which is relative to the
// workspace: it is a secret, or a deny rule covers it. The path is judged by its
// spelling and need not exist, as one in a diff may not.
func (ws *Workspace) Hides(rel string) bool {
	return ws.judge(filepath.Join(ws.policy.Workspace, rel), reading) != nil
}

// A File is a regular file of the workspace, open for reading.
type File struct {
	*os.File
	Info fs.FileInfo
}

// Read opens a regular file. It never waits on a pipe or opens a device.
func (ws *Workspace) Read(name string) (*File, error) { return ws.open(name, reading) }

// ReadForChange is Read with the refusals of Replace, for a preview.
func (ws *Workspace) ReadForChange(name string) (*File, error) { return ws.open(name, changing) }

func (ws *Workspace) open(name string, mode access) (*File, error) {
	path, err := ws.locate(name, mode)
	if err != nil {
		return nil, explain(name, err)
	}
	file, err := ws.openPath(path, mode)
	return file, explain(name, err)
}

// openPath opens a file, given by locate, without following a link.
func (ws *Workspace) openPath(path string, mode access) (*File, error) {
	dir, err := ws.enter(filepath.Dir(path), mode, false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return ws.openIn(dir, filepath.Base(path), mode)
}

// enter opens a folder, given by locate, without following a link.
func (ws *Workspace) enter(path string, mode access, create bool) (*os.Root, error) {
	dir, err := ws.root.OpenRoot(".")
	if err != nil || path == "." {
		return dir, err
	}
	for name := range strings.SplitSeq(path, "/") {
		child, err := ws.enterChild(dir, name, mode, create)
		dir.Close()
		if err != nil {
			return nil, err
		}
		dir = child
	}
	return dir, nil
}

func (ws *Workspace) enterChild(dir *os.Root, name string, mode access, create bool) (*os.Root, error) {
	seen, err := dir.Lstat(name)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err := ws.mkdir(dir, name); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		seen, err = dir.Lstat(name)
	}
	switch {
	case err != nil:
		return nil, err
	case seen.Mode().Type() == fs.ModeSymlink:
		return nil, errSwapped
	case !seen.IsDir():
		return nil, syscall.ENOTDIR
	}
	if err := ws.judgeIdentity(seen, mode); err != nil {
		return nil, err
	}
	child, err := dir.OpenRoot(name + "/.") // a bare name would block, were it now a pipe
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(seen, opened) {
		child.Close()
		return nil, errSwapped
	}
	return child, nil
}

// openIn opens the regular file of that name in dir, unless it is a protected
// file under another name.
func (ws *Workspace) openIn(dir *os.Root, name string, mode access) (*File, error) {
	if seen, err := dir.Lstat(name); err != nil {
		return nil, err
	} else if err := checkRegular(seen); err != nil {
		return nil, err
	}
	folder, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	fd, err := openAt(int(folder.Fd()), name, 0)
	if err != nil {
		return nil, err
	}
	file := &File{File: os.NewFile(uintptr(fd), name)}
	if file.Info, err = file.Stat(); err == nil {
		err = ws.judgeFile(file.Info, mode)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
