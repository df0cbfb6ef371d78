package textfile

import "unicode/utf8"

// DecodeStart is Decode for data that, if cut, may end inside a character.
func DecodeStart(data []byte, cut bool) string {
	if _, wide := UTF16(data); cut && !wide {
		for i := 1; i < utf8.UTFMax && !utf8.Valid(data); i++ {
			data = data[:len(data)-1]
		}
	}
	return Decode(data)
}
