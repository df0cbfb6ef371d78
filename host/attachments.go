package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"jaigent/host/internal/prompt"
	"jaigent/host/internal/workspace"
	"jaigent/registry"
	"jaigent/registry/x/clip"
)

const maxAttachments = 20

// An Attachment is a file that a person has named in a prompt. It has Err, or
// Image, or else Text.
type Attachment struct {
	Path  string
	Text  string
	Cut   bool // Text is only the start of the file
	Image []byte
	Err   error // why it cannot be included
}

// Attachments reads the files that text names as @path or @"path", within the
// limits of read_file. It reads at most imageBytes of an image. A word such as
// @alice, which is no file and does not look like one, is passed over.
func (l *Library) Attachments(text string, imageBytes int64) (files []Attachment) {
	seen := map[string]bool{}
	for _, mention := range prompt.TypedMentions(text) {
		name, found := l.findMention(mention, l.settings.Workspace)
		switch {
		case len(files) == maxAttachments && found:
			return append(files, Attachment{Path: mention, Err: fmt.Errorf("only the first %d files are", maxAttachments)})
		case len(files) == maxAttachments, seen[name]:
		case found:
			seen[name] = true
			files = append(files, l.attachment(name, imageBytes))
		case strings.ContainsAny(mention, "./"):
			reason := "there is no such file"
			if info, err := os.Stat(filepath.Join(l.settings.Workspace, mention)); err == nil && info.IsDir() {
				reason = "it is a folder; name a file in it"
			}
			files = append(files, Attachment{Path: mention, Err: errors.New(reason)})
		}
	}
	return files
}

func (l *Library) attachment(name string, imageBytes int64) Attachment {
	data, err := l.readStart(name, max(imageBytes, mentionBytes))
	if err != nil {
		return Attachment{Path: name, Err: err}
	}
	// Text can start with "BM" too, and any other image is not text.
	if kind := http.DetectContentType(data); strings.HasPrefix(kind, "image/") && kind != "image/bmp" {
		return Attachment{Path: name, Image: data[:min(int64(len(data)), imageBytes)]}
	}
	text, err := mentionText(data[:min(len(data), mentionBytes)])
	text, cut := clip.First(text, registry.MaxResultChars)
	return Attachment{Path: name, Text: text, Cut: cut, Err: err}
}

// CompletePath returns the paths that start with typed, ignoring case, among
// those that list_files would show. A folder's ends in a slash. If there are
// none, it returns those below typed's folder whose last element starts so.
func (l *Library) CompletePath(typed string) []string {
	const mostVisited = 20_000
	ws, err := workspacePolicy(l.settings).Open(context.Background())
	if err != nil {
		return nil
	}
	defer ws.Close()
	folder, start := path.Split(typed)
	start = strings.ToLower(start)
	var found []string
	for _, deep := range []bool{false, true} {
		visited := 0
		_, _ = ws.Walk(path.Clean(folder), func(entry workspace.Entry) error { // what cannot be listed has no completions
			name := path.Base(entry.Path)
			if strings.HasPrefix(strings.ToLower(name), start) && !strings.ContainsFunc(entry.Path, unicode.IsControl) {
				if name = folder + name; deep {
					name = entry.Path
				}
				if entry.Type.IsDir() {
					name += "/"
				}
				found = append(found, name)
			}
			visited++
			switch {
			case visited == mostVisited:
				return fs.SkipAll
			case entry.Type.IsDir() && !deep:
				return fs.SkipDir
			}
			return nil
		})
		if len(found) > 0 {
			break
		}
	}
	return found
}
