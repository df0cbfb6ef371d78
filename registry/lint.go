package registry

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// lintRoot finds the mistakes that people make in a hand-written schema and
// that a validator would accept in silence or explain badly.
func lintRoot(root map[string]any) error {
	if declared, ok := root["type"]; ok {
		if declared != "object" {
			return fmt.Errorf(`the schema's type is %v; want "object", with each argument under "properties"`, declared)
		}
	} else if len(root) > 0 && !hasAny(root, "properties", "anyOf", "oneOf", "allOf", "$ref", "additionalProperties") {
		return fmt.Errorf(`put the arguments under "properties": {"type": "object", "properties": {%q: …}}`,
			slices.Min(slices.Collect(maps.Keys(root))))
	}
	return lint(root, "parameters")
}

func hasAny(object map[string]any, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return object[key] != nil })
}

func lint(node any, path string) error {
	if _, ok := node.(bool); ok {
		return nil
	}
	object, ok := node.(map[string]any)
	if !ok {
		return fmt.Errorf(`%s is %v; want a schema such as {"type": "string"}`, path, node)
	}
	for _, keyword := range slices.Sorted(maps.Keys(object)) {
		if err := lintKeyword(keyword, object[keyword], path+"."+keyword); err != nil {
			return err
		}
	}
	return nil
}

func lintKeyword(keyword string, value any, path string) error {
	switch keyword {
	case "type":
		return lintType(value, path)
	case "required":
		names, ok := value.([]any)
		if !ok || len(stringsOf(names)) != len(names) {
			return fmt.Errorf(`%s is %v; want a list of names, beside "properties"`, path, value)
		}
	case "pattern":
		if _, err := regexp.Compile(fmt.Sprint(value)); err != nil {
			return fmt.Errorf("%s: %w; patterns use RE2 syntax, so check look-around and back-references in the tool", path, err)
		}
	case "properties", "patternProperties", "$defs", "definitions":
		children, ok := value.(map[string]any)
		if !ok {
			return fmt.Errorf("%s must map each name to a schema", path)
		}
		for _, name := range slices.Sorted(maps.Keys(children)) {
			if err := lint(children[name], path+"."+name); err != nil {
				return err
			}
		}
	case "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else":
		return lint(value, path)
	case "items", "prefixItems", "anyOf", "oneOf", "allOf":
		for _, child := range asList(value) {
			if err := lint(child, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func lintType(value any, path string) error {
	if len(asList(value)) == 0 {
		return fmt.Errorf("%s is empty; name a type", path)
	}
	for _, name := range asList(value) {
		if typeNamed(name) != 0 {
			continue
		}
		fromPython := map[string]string{"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array", "dict": "object"}
		if meant := fromPython[fmt.Sprint(name)]; meant != "" {
			return fmt.Errorf("%s is %q; JSON Schema calls that %q", path, name, meant)
		}
		return fmt.Errorf(`%s is "%v"; want string, integer, number, boolean, array, object or null`, path, name)
	}
	return nil
}
