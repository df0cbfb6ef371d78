package registry

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestNumbersInASchemaAreNotRounded(t *testing.T) {
	for _, c := range []struct{ schema, accepted, refused, complaint string }{
		{`{"enum":[9007199254740993]}`, `9007199254740993`, `9007199254740992`, `want 9007199254740993, not 9007199254740992`},
		{`{"const":-9007199254740993}`, `-9007199254740993`, `-9007199254740992`, `want -9007199254740993`},
		{`{"const":{"a":[9007199254740993]}}`, `{"a":[9007199254740993]}`, `{"a":[9007199254740992]}`, `want {"a":[9007199254740993]}`},
		{`{"items":{"anyOf":[{"type":"null"},{"$ref":"#/$defs/id"}]}}`, `[9007199254740993]`, `[9007199254740992]`, `want 9007199254740993`},
		{`{"not":{"const":9007199254740993}}`, `9007199254740992`, `9007199254740993`, `not`},
		{`{"maximum":9007199254740993}`, `9007199254740993`, `9007199254740994`, `want at most 9007199254740993`},
		{`{"maximum":9223372036854775807}`, `9223372036854775807`, `9223372036854775808`, `want at most 9223372036854775807`},
		{`{"minimum":9007199254740995}`, `9007199254740995`, `9007199254740994`, `want at least 9007199254740995`},
		{`{"minimum":9007199254740993}`, `9007199254740993`, `9007199254740992`, `want at least 9007199254740993`},
		{`{"exclusiveMinimum":9007199254740995}`, `9007199254740996`, `9007199254740995`, `want more than 9007199254740995`},
		{`{"exclusiveMaximum":9007199254740993}`, `9007199254740992`, `9007199254740993`, `want less than 9007199254740993`},
		{`{"anyOf":[{"maximum":9007199254740993},{"minimum":9007199254740995}]}`, `9007199254740995`, `9007199254740994`, `want at most`},
		{`{"maximum":1.7976931348623157e308}`, `1e308`, `1e309`, `want at most`},
		{`{"enum":[0.1]}`, `0.1`, `0.2`, `want 0.1`},
		{`{"minimum":0.1}`, `0.1`, `0.09`, `want at least 0.1`},
		{`{"maximum":0.3}`, `0.3`, `0.31`, `want at most 0.3`},
		{`{"exclusiveMaximum":0.1}`, `0.09`, `0.1`, `want less than 0.1`},
	} {
		parameters := fmt.Sprintf(`{"properties":{"n":%s},"$defs":{"id":{"enum":[9007199254740993]}}}`, c.schema)
		r := New(Options{Builtins: []Tool{{Name: "t", Parameters: json.RawMessage(parameters), Func: echo}}})
		args := `{"n":` + c.accepted + `}`
		if result, _ := r.Call(t.Context(), "t", json.RawMessage(args)); result.Text != args {
			t.Errorf("%s with %s: %s", c.schema, c.accepted, result.Text)
		}
		result, _ := r.Call(t.Context(), "t", json.RawMessage(`{"n":`+c.refused+`}`))
		if !result.IsError || !strings.Contains(result.Text, c.complaint) {
			t.Errorf("%s with %s: got %s, want %s", c.schema, c.refused, result.Text, c.complaint)
		}
	}
}
