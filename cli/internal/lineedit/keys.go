package lineedit

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An action is what a key asks for.
type action int

const (
	ignore action = iota
	insert
	submit
	interrupt
	dismiss // Esc
	endOfInput
	suspend
	complete
	clearScreen
	left
	right
	wordLeft
	wordRight
	lineStart
	lineEnd
	up
	down
	searchBack
	backspace
	deleteForward
	cutWordLeft
	cutWordRight
	cutToStart
	cutToEnd
	yank
)

// A key is one keystroke, or one whole paste.
type key struct {
	action action
	text   string // for insert
}

const (
	escape     = 0x1b
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// decode returns the first key of input and its length, which is 0 when more
// bytes are needed. With final set, none are coming and the length is never 0.
func decode(input []byte, final bool) (key, int) {
	k, n := decodeWhole(input)
	switch {
	case n > 0 || !final:
		return k, n
	case bytes.HasPrefix(input, []byte(pasteStart)):
		return pasted(input[len(pasteStart):]), len(input)
	case string(input) == "\x1b":
		return key{action: dismiss}, 1
	}
	return key{}, len(input)
}

func decodeWhole(input []byte) (key, int) {
	switch {
	case !utf8.FullRune(input):
		return key{}, 0
	case input[0] == escape:
		return decodeEscape(input)
	case bytes.HasPrefix(input, []byte("\r\n")):
		return key{action: submit}, 2
	}
	r, n := utf8.DecodeRune(input)
	if unicode.IsControl(r) {
		return key{action: controlAction(r)}, n
	}
	return key{insert, string(r)}, n
}

func controlAction(r rune) action {
	switch r ^ 0x40 { // the letter that is typed with Ctrl
	case 'M', 'J': // Enter arrives as J when it was typed before the editor started
		return submit
	case 'A':
		return lineStart
	case 'B':
		return left
	case 'C':
		return interrupt
	case 'D':
		return endOfInput
	case 'E':
		return lineEnd
	case 'F':
		return right
	case 'H', '?':
		return backspace
	case 'I':
		return complete
	case 'K':
		return cutToEnd
	case 'L':
		return clearScreen
	case 'N':
		return down
	case 'P':
		return up
	case 'R':
		return searchBack
	case 'U':
		return cutToStart
	case 'W':
		return cutWordLeft
	case 'Y':
		return yank
	case 'Z':
		return suspend
	}
	return ignore
}

func decodeEscape(input []byte) (key, int) {
	if rest, ok := bytes.CutPrefix(input, []byte(pasteStart)); ok {
		text, _, closed := bytes.Cut(rest, []byte(pasteEnd))
		if !closed {
			return key{}, 0
		}
		return pasted(text), len(pasteStart) + len(text) + len(pasteEnd)
	}
	if len(input) < 2 {
		return key{}, 0
	}
	switch input[1] {
	case '[', 'O':
		// Parameters run up to a final byte from @ to ~ (ECMA-48).
		for i := 2; i < len(input); i++ {
			if c := input[i]; c < ' ' || c > '~' {
				return key{}, i
			} else if c >= '@' {
				return key{action: sequenceAction(string(input[2 : i+1]))}, i + 1
			}
		}
		return key{}, 0
	case '\r', '\n':
		return key{insert, "\n"}, 2
	case escape:
		return key{action: dismiss}, 1
	case 'b':
		return key{action: wordLeft}, 2
	case 'f':
		return key{action: wordRight}, 2
	case 'd':
		return key{action: cutWordRight}, 2
	case 0x7f, '\b':
		return key{action: cutWordLeft}, 2
	}
	return key{}, 1
}

func sequenceAction(sequence string) action {
	switch sequence {
	case "A":
		return up
	case "B":
		return down
	case "C":
		return right
	case "D":
		return left
	case "H", "1~", "7~":
		return lineStart
	case "F", "4~", "8~":
		return lineEnd
	case "3~":
		return deleteForward
	case "1;5C", "1;3C":
		return wordRight
	case "1;5D", "1;3D":
		return wordLeft
	}
	return ignore
}

// pasted takes a paste as text alone: nothing in it acts as a key.
func pasted(data []byte) key {
	text := strings.ToValidUTF8(string(data), "\uFFFD")
	return key{insert, strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")}
}
