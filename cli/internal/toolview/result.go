package toolview

import (
	"encoding/json"

	"jaigent/registry"
)

// A Result is the JSON of `jaigent tools call --json` and of POST /v1/tools/NAME.
type Result struct {
	Result     string          `json:"result"`
	IsError    bool            `json:"is_error"`
	Structured json.RawMessage `json:"structured,omitempty"`
	Parts      []registry.Part `json:"parts,omitempty"`
}

// ResultOf describes the outcome of a call.
func ResultOf(r registry.Result) Result { return Result{r.Text, r.IsError, r.Structured, r.Parts} }
