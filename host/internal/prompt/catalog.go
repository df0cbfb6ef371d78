package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"jaigent/host/internal/frontmatter"
	"jaigent/host/x/textfile"
	"jaigent/registry/x/clip"
	"jaigent/registry/x/suggest"
)

// ErrUnknownCommand is matched by the error for a command that no file defines.
var ErrUnknownCommand = errors.New("unknown command")

// An Entry is one skill or command.
type Entry struct {
	Name         string
	Description  string
	ArgumentHint string
	UserOnly     bool // a skill that the model is not offered
	Scope        Scope
	Path         string // of its Markdown file; "" for a built-in

	file    file
	builtin string // the body
}

// A Problem is a file or a folder that cannot be used.
type Problem struct {
	Path    string
	Err     error
	Foreign bool // it is in another agent's folder
}

// A Catalog is what a shelf held when it was listed. Bodies are read on use.
// It is safe for concurrent use.
type Catalog struct {
	Entries  []Entry // the usable winners, by name
	Problems []Problem

	shelf *Shelf
	// winners includes broken files: one that shadows a good file is an error
	// to its user, who would otherwise get a text that they had replaced.
	winners map[string]*Entry
	byStem  map[string]string // names that differ from their file's
}

// List reads the start of each of the shelf's files.
func (s *Shelf) List() *Catalog {
	files := s.scan()
	c := &Catalog{shelf: s, winners: make(map[string]*Entry, len(files)), byStem: map[string]string{}}
	var entries []*Entry
	for _, f := range files {
		if entry := s.describe(f); entry != nil {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int {
		return cmp.Or(cmp.Compare(a.file.folder, b.file.folder), cmp.Compare(a.rank(), b.rank()))
	})
	c.claimAll(entries, false)
	if s.Kind == Skill {
		for _, entry := range builtins() {
			entry.file.folder = len(s.Folders)
			c.claim(&entry)
		}
	}
	c.claimAll(entries, true)
	slices.SortStableFunc(c.Problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return c.sorted()
}

// claimAll takes in the entries of the foreign folders, or those of the others.
func (c *Catalog) claimAll(entries []*Entry, foreign bool) {
	for _, entry := range entries {
		if c.shelf.Folders[entry.file.folder].Foreign != foreign {
			continue
		}
		if entry.Name != "" {
			c.claim(entry)
		}
		if entry.file.err != nil {
			c.Problems = append(c.Problems, Problem{entry.Path, entry.file.err, foreign})
		}
	}
}

func (c *Catalog) claim(entry *Entry) {
	id := key(entry.Name)
	if stem := key(entry.file.stem); stem != id && stem != "" && c.byStem[stem] == "" {
		c.byStem[stem] = entry.Name
	}
	switch holder := c.winners[id]; {
	case holder == nil:
		c.winners[id] = entry
	case holder.file.folder == entry.file.folder && entry.file.err == nil:
		entry.file.err = fmt.Errorf("the name %q is taken by %s; change the name in one of them", entry.Name, holder.Path)
	}
}

func (c *Catalog) sorted() *Catalog {
	var usable []*Entry
	for _, entry := range c.winners {
		if entry.file.err == nil {
			usable = append(usable, entry)
		}
	}
	slices.SortFunc(usable, func(a, b *Entry) int { return strings.Compare(a.Name, b.Name) })
	c.Entries = make([]Entry, len(usable))
	for i, entry := range usable {
		c.Entries[i] = *entry
	}
	return c
}

// rank orders the files of one folder that claim one name. The file that is
// called so comes before a copy whose front matter was left unchanged.
func (e *Entry) rank() int {
	switch {
	case e.file.err != nil:
		return 2
	case key(e.file.stem) != key(e.Name):
		return 1
	}
	return 0
}

// describe returns nil for a file that is no entry and no problem either.
func (s *Shelf) describe(f file) *Entry {
	var doc frontmatter.Document
	if f.err == nil {
		doc, f.err = readDocument(f.real, frontmatter.Head)
	}
	if s.Kind == Skill && f.isReadme() && !doc.Fenced {
		return nil // about the collection, for people
	}
	name, err := s.nameOf(f, doc.Name)
	f.err = cmp.Or(f.err, err)
	limit := 200
	if s.Kind == Command {
		limit = 150
	}
	return &Entry{
		Name: name, Description: cmp.Or(doc.Description, clip.Fit(doc.Opening, limit)), ArgumentHint: doc.ArgumentHint,
		UserOnly: doc.UserOnly, Scope: s.Folders[f.folder].Scope, Path: f.path, file: f,
	}
}

// nameOf returns the declared name if it is valid, and else the one that the path gives.
func (s *Shelf) nameOf(f file, declared string) (string, error) {
	name, ok := s.joinParts(declared, normalName)
	if !ok {
		if name, ok = s.joinParts(f.stem, slug); !ok {
			return "", fmt.Errorf("%q cannot be a name: %s", f.stem, nameRule)
		}
	}
	if s.Kind == Skill {
		return name, nil
	}
	var prefixes string
	for _, group := range f.groups {
		prefix, ok := slug(group)
		if !ok {
			return "", fmt.Errorf("the folder %q cannot be part of a name: %s", group, nameRule)
		}
		prefixes += prefix + separator
	}
	name = prefixes + strings.TrimPrefix(name, prefixes) // web/web:audit.md is web:audit
	return name, checkReserved(name)
}

// joinParts applies normal to a skill's name, or to each part of a command's.
func (s *Shelf) joinParts(name string, normal func(string) (string, bool)) (string, bool) {
	if s.Kind == Skill {
		return normal(name)
	}
	parts := strings.Split(name, separator)
	for i, part := range parts {
		var ok bool
		if parts[i], ok = normal(part); !ok {
			return "", false
		}
	}
	return strings.Join(parts, separator), len(name) <= maxNameBytes
}

// names returns the names of the Entries, with or without the user-only skills.
func (c *Catalog) names(userOnly bool) (names []string) {
	for _, entry := range c.Entries {
		if userOnly || !entry.UserOnly || c.shelf.Kind == Command {
			names = append(names, entry.Name)
		}
	}
	return names
}

// Find returns the entry that a user or a model means by name.
func (c *Catalog) Find(name string) (Entry, error) {
	entry, err := c.winner(name)
	if err != nil {
		return Entry{}, err
	}
	if entry.file.err != nil {
		return Entry{}, fmt.Errorf("%s: %w", entry.Path, entry.file.err)
	}
	return *entry, nil
}

// winner is Find for entries broken or not. A name is only ever looked up,
// never joined to a path.
func (c *Catalog) winner(name string) (*Entry, error) {
	if c.shelf.Kind == Command {
		name = strings.TrimPrefix(strings.TrimSpace(name), "/")
	}
	if entry := c.winners[key(name)]; entry != nil {
		return entry, nil
	}
	near := cmp.Or(c.byStem[key(name)], suggest.Nearest(key(name), c.names(false)))
	unknown, slash := errors.New("unknown skill"), ""
	if c.shelf.Kind == Command {
		unknown, slash = ErrUnknownCommand, "/"
	}
	hint := fmt.Sprintf("; 'jaigent %ss' lists them", c.shelf.Kind)
	if c.shelf.Kind == Command && checkReserved(name) != nil {
		hint = "; it works only inside 'jaigent chat'"
	} else if near != "" {
		hint = fmt.Sprintf("; did you mean %q?", slash+near)
	}
	return nil, fmt.Errorf("%w %q%s", unknown, slash+clip.Fit(name, maxNameBytes), hint)
}

// Body returns an entry's text after its front matter, with control characters
// made visible. The link rules apply afresh, since a long-lived process may have
// listed the file before a checkout turned it into a link.
func (c *Catalog) Body(entry Entry) (string, error) {
	doc, err := c.read(entry)
	return doc.Body, err
}

func (c *Catalog) read(entry Entry) (doc frontmatter.Document, err error) {
	if entry.Scope == Builtin {
		doc.Body = strings.TrimSpace(entry.builtin)
		return doc, nil
	}
	target, err := c.shelf.resolve(entry.Path, entry.Scope)
	if err == nil {
		err = checkTarget(target)
	}
	if err == nil {
		doc, err = readDocument(target, frontmatter.Read)
	}
	if err != nil {
		return frontmatter.Document{}, fmt.Errorf("%s: %w", entry.Path, err)
	}
	doc.Body = inert(doc.Body)
	return doc, nil
}

func readDocument(path string, read func(io.Reader) (frontmatter.Document, error)) (frontmatter.Document, error) {
	f, info, err := textfile.Open(path)
	if err != nil {
		return frontmatter.Document{}, fmt.Errorf("cannot read the file: %w", bare(err))
	}
	defer f.Close()
	if info.Size() > maxFileBytes {
		return frontmatter.Document{}, errTooLarge
	}
	return read(io.LimitReader(f, maxFileBytes))
}

var errTooLarge = errors.New("the file is larger than the limit of 1 MB; split it")

// inert replaces control characters, but for newlines and tabs: no prompt needs
// them, and a client may print what it is sent.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
