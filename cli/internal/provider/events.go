package provider

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

func tooLarge() error {
	return &Error{Message: "an event of the reply is larger than the limit of 16 MB"}
}

// readReply feeds a JSON body whole, and server-sent events one by one. It goes
// by the first byte: servers mislabel both, and some ignore a wish to stream.
func readReply(r *bufio.Reader, feed func([]byte) error) error {
	first, _, err := r.ReadRune()
	for err == nil && strings.ContainsRune(" \t\r\n\ufeff", first) {
		first, _, err = r.ReadRune()
	}
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	_ = r.UnreadRune()
	switch first {
	case '<':
		return &Error{Message: "the reply is a web page, not a model's answer", advice: checkAddress}
	case '{', '[':
		body, err := io.ReadAll(io.LimitReader(r, maxEvent+1))
		if err != nil {
			return err
		}
		if len(body) > maxEvent {
			return tooLarge()
		}
		return feed(body)
	}
	return readEvents(r, feed)
}

// readLines feeds each line of a stream of JSON objects.
func readLines(r *bufio.Reader, feed func([]byte) error) error {
	if first, err := r.Peek(1); err != nil || first[0] != '{' {
		return readReply(r, feed)
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxEvent+len("\r\n"))
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := feed(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLarge()
	}
	return lines.Err()
}

// readEvents feeds the data of each server-sent event. The protocols name an
// event's type inside its data, so the other fields are skipped.
func readEvents(r io.Reader, feed func([]byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxEvent+len("data: \r\n"))
	var data []byte
	flush := func() error {
		event := bytes.TrimSpace(data)
		data = data[:0]
		if len(event) == 0 {
			return nil
		}
		return feed(event)
	}
	for lines.Scan() {
		line := lines.Bytes()
		value, isData := bytes.CutPrefix(line, []byte("data:"))
		switch {
		case len(line) == 0:
			if err := flush(); err != nil {
				return err
			}
		case isData, line[0] == '{': // Gemini and Ollama put a late error on bare lines
			data = append(append(data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		case len(data) > 0 && (line[0] == ' ' || line[0] == '}'):
			data = append(data, line...)
		}
		if len(data) > maxEvent+1 {
			return tooLarge()
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLarge()
	} else if lines.Err() != nil {
		return lines.Err()
	}
	return flush()
}
