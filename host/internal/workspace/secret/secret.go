// Package secret knows the names of files that no tool may show to a model.
// python/jaigent/tools/sandbox.py holds the same rules for plugins.
package secret

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsName reports whether a file's base name marks it as holding credentials.
func IsName(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case ".env.example", ".env.sample", ".env.template":
		return false
	case ".env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".git-credentials",
		"secrets.env", "keys.json", "credentials.json", "service-account.json":
		return true
	}
	switch filepath.Ext(name) {
	case ".pem", ".key", ".p12", ".pfx", ".jks":
		return true
	}
	if strings.HasPrefix(name, ".env.") {
		return true
	}
	sshKey := slices.ContainsFunc([]string{"id_rsa", "id_ed25519", "id_ecdsa", "id_dsa"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	return sshKey && !strings.HasSuffix(name, ".pub")
}

// InGit reports whether any part of path is .git, in any letter case.
func InGit(path string) bool {
	for part := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if strings.EqualFold(part, ".git") {
			return true
		}
	}
	return false
}
