package registry

import (
	"bytes"
	"slices"
)

// Two keywords let a schema that was made from type hints say more than JSON
// Schema can. They are taken out of the schema that callers see.
const (
	// checkedKeyword, when true, leaves a value to the tool's own validator, which
	// may take more than the schema describes, or less.
	checkedKeyword = "x-jaigent-checked"
	// aliasesKeyword lists other names under which a property is accepted.
	aliasesKeyword = "x-jaigent-aliases"
)

// splitKeywords returns the schema to show and the schema to enforce.
func splitKeywords(text []byte) (shown, enforced []byte) {
	if !bytes.Contains(text, []byte(`"x-jaigent-`)) {
		return text, text
	}
	root := parseValue(text)
	return withoutKeywords(root, false).encode(), withoutKeywords(root, true).encode()
}

func withoutKeywords(v *value, emptyChecked bool) *value {
	if checked := v.member(checkedKeyword); emptyChecked && checked != nil && string(checked.text) == "true" {
		return &value{kind: typeObject}
	}
	clean := *v
	clean.children = slices.DeleteFunc(slices.Clone(v.children), func(c child) bool {
		return c.name == checkedKeyword || c.name == aliasesKeyword
	})
	for i, c := range clean.children {
		clean.children[i].value = withoutKeywords(c.value, emptyChecked)
	}
	return &clean
}
