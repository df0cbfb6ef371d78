package registry

import (
	"encoding/json"
	"math"
	"math/big"

	"github.com/google/jsonschema-go/jsonschema"
)

// The jsonschema library reads each number of a schema as a float64, and compares
// that exactly with the value. Left alone, it would find 9007199254740993 and 0.1
// unequal to themselves.

// maxExactInteger is the size up to which a float64 holds every integer.
const maxExactInteger = 1 << 53

// roundFractions turns each number with a fraction into a float64, as the tool
// will read it. Whole numbers keep their digits. It changes decoded in place.
func roundFractions(decoded any) any {
	switch v := decoded.(type) {
	case json.Number:
		if f, _ := v.Float64(); f != math.Trunc(f) {
			return f
		}
	case []any:
		for i, item := range v {
			v[i] = roundFractions(item)
		}
	case map[string]any:
		for name, member := range v {
			v[name] = roundFractions(member)
		}
	}
	return decoded
}

// restoreDigits gives each enum and const of a parsed schema the values that
// node, the same schema decoded, has. A bound can only be a float64, so a large
// one is widened, and largeBoundProblems checks it exactly.
func restoreDigits(s *jsonschema.Schema, node any) {
	object, ok := node.(map[string]any)
	if s == nil || !ok {
		return
	}
	s.Enum, _ = object["enum"].([]any)
	if only, ok := object["const"]; ok {
		s.Const = &only
	}
	widen(-math.MaxFloat64, s.Minimum, s.ExclusiveMinimum)
	widen(math.MaxFloat64, s.Maximum, s.ExclusiveMaximum)

	for keyword, child := range map[string]*jsonschema.Schema{
		"items": s.Items, "additionalItems": s.AdditionalItems, "unevaluatedItems": s.UnevaluatedItems, "contains": s.Contains,
		"additionalProperties": s.AdditionalProperties, "unevaluatedProperties": s.UnevaluatedProperties,
		"not": s.Not, "if": s.If, "then": s.Then, "else": s.Else,
	} {
		restoreDigits(child, object[keyword])
	}
	for keyword, children := range map[string][]*jsonschema.Schema{
		"items": s.ItemsArray, "prefixItems": s.PrefixItems, "allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf,
	} {
		nodes, _ := object[keyword].([]any)
		for i := range min(len(children), len(nodes)) {
			restoreDigits(children[i], nodes[i])
		}
	}
	for keyword, children := range map[string]map[string]*jsonschema.Schema{
		"properties": s.Properties, "patternProperties": s.PatternProperties, "$defs": s.Defs, "definitions": s.Definitions,
		"dependentSchemas": s.DependentSchemas, "dependencies": s.DependencySchemas,
	} {
		nodes, _ := object[keyword].(map[string]any)
		for name, child := range children {
			restoreDigits(child, nodes[name])
		}
	}
}

func widen(towards float64, bounds ...*float64) {
	for _, bound := range bounds {
		if bound != nil && math.Abs(*bound) >= maxExactInteger {
			*bound = math.Nextafter(*bound, towards)
		}
	}
}

// largeBoundProblems holds a number to the bounds that restoreDigits has widened.
func largeBoundProblems(o *outline, v *value) []problem {
	if v.kind&typeNumber == 0 {
		return nil
	}
	for _, limit := range limitDemands {
		text, ok := o.keywords[limit.keyword].(json.Number)
		if !ok || limit.allows == nil {
			continue
		}
		if rounded, _ := text.Float64(); math.Abs(rounded) < maxExactInteger || isHugeNumber(v.text) {
			continue
		}
		bound, isBound := new(big.Rat).SetString(string(text))
		given, _ := new(big.Rat).SetString(string(v.text))
		if isBound && !limit.allows(given.Cmp(bound)) {
			return []problem{{text: limit.complaint(o, v), final: true}}
		}
	}
	return nil
}
