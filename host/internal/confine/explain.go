package confine

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"jaigent/host/x/fspath"
)

const table = " under [tool.jaigent.permissions]"

var deniedPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Permission denied: (?:'([^'\n]+)'|"([^"\n]+)")`)
})

// Explain returns the permission that would have prevented a Python error, or
// "" if text does not look like a denial. The text, best given with its
// traceback, comes from the child, so the answer is advice for a person and
// must never be applied unasked.
func (g Grant) Explain(text string) string {
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	if matches := deniedPath().FindAllStringSubmatch(text, -1); matches != nil {
		last := matches[len(matches)-1]
		return g.explainPath(g.locate(last[1] + last[2]))
	}
	switch {
	case has("SemLock") && has("Permission denied"):
		return "multiprocessing's locks, queues and pools use shared memory: " + g.explainWrite("/dev/shm")
	case has("[Errno 13] Permission denied"):
		return "a confined plugin reaches only what read and write name" + table + "; multiprocessing's locks need write = [\"/dev/shm\"]"
	case !g.Network && has("Network is down", "in name resolution", "Name or service not known", "All connection attempts failed"):
		return "to use the network, add network = true" + table
	case has("Address family not supported"):
		return "a confined plugin cannot open Unix sockets; use TCP with network = true, and start multiprocessing with \"spawn\""
	case has("unable to open database file", "attempt to write a readonly database"):
		if g.ReadOnly {
			return readOnlyAdvice
		}
		return "add the database's folder to read or write" + table
	case has("Operation not permitted") && (g.ReadOnly || len(g.Write) == 0):
		return "a plugin that may write nothing cannot change a file's mode, owner or times; to copy a file, use shutil.copyfile"
	}
	return ""
}

const readOnlyAdvice = "with --read-only, a plugin can write only in its temporary folder"

func (g Grant) explainPath(path string) string {
	covers := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return within(path, g.locate(name)) })
	}
	switch {
	case covers(g.Write) && !g.ReadOnly:
		return "" // the file's own mode refused it
	case !fspath.Exists(path):
		if dir := filepath.Dir(path); dir != g.locate(".") || g.ReadOnly {
			return g.explainWrite(dir)
		}
		return "the top of the workspace cannot be writable; write into a folder, and add write = [\"data\"]" + table
	case covers(g.Read) || covers(g.Own) || covers(g.Write):
		return g.explainWrite(path)
	}
	g.Read, g.Write = []string{g.short(path)}, nil
	if err := g.Check(); err != nil {
		return "no permission allows this, since " + err.Error()
	}
	return fmt.Sprintf("add read = [%q]%s, or write to change it", g.Read[0], table)
}

func (g Grant) explainWrite(path string) string {
	if g.ReadOnly {
		return readOnlyAdvice
	}
	g.Write = []string{g.short(path)}
	if err := g.Check(); err != nil {
		return "no permission allows this, since " + err.Error()
	}
	return fmt.Sprintf("add write = [%q]%s", g.Write[0], table)
}
