package registry

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"jaigent/registry/x/clip"
	"jaigent/registry/x/jsontext"
)

// A problem is one thing wrong with a value. It reads as lead, path, text.
type problem struct {
	lead string
	path string // such as .lines[2].price
	text string
	// final refuses the value even if the schema accepts it.
	final bool
}

func (p problem) String() string {
	if p.path == "" {
		return p.lead + "the object" + p.text
	}
	return p.lead + strconv.Quote(strings.TrimPrefix(p.path, ".")) + p.text
}

func problemsError(problems ...problem) error {
	texts := make([]string, len(problems))
	for i, p := range problems {
		texts[i] = p.String()
	}
	return errors.New(clip.Brief(strings.Join(texts, "; "), 1000))
}

// limitDemands has each keyword that limits a value with no other schema's help,
// and what it asks of that value.
var limitDemands = [...]struct{ keyword, demand string }{
	{"enum", "%s"},
	{"const", "%s"},
	{"minimum", "at least %s"},
	{"maximum", "at most %s"},
	{"exclusiveMinimum", "more than %s"},
	{"exclusiveMaximum", "less than %s"},
	{"multipleOf", "a multiple of %s"},
	{"minLength", "a length of at least %s"},
	{"maxLength", "a length of at most %s"},
	{"pattern", "a match for %s"},
	{"minItems", "at least %s items"},
	{"maxItems", "at most %s items"},
	{"uniqueItems", "no item twice%.0s"},
	{"minProperties", "at least %s members"},
	{"maxProperties", "at most %s members"},
}

func resolveLimits(object map[string]any) *jsonschema.Resolved {
	limits := map[string]any{}
	for _, limit := range limitDemands {
		if bound, ok := object[limit.keyword]; ok {
			limits[limit.keyword] = bound
		}
	}
	if len(limits) == 0 {
		return nil
	}
	text, _ := jsontext.Marshal(limits)
	resolved, _ := resolve(text) // an error here has failed the whole schema already
	return resolved
}

func limitProblems(o *outline, v *value) []problem {
	if o.limits() == nil {
		return nil
	}
	err := validateWith(o.limits(), v.encode())
	if err == nil {
		return nil
	}
	_, reason := libraryReason(err)
	for _, limit := range limitDemands {
		if strings.HasPrefix(reason, limit.keyword+":") {
			demand := fmt.Sprintf(limit.demand, listChoices(asList(o.keywords[limit.keyword])))
			return []problem{{text: ": want " + demand + ", not " + v.brief()}}
		}
	}
	return []problem{{text: ": " + reason}}
}

// listChoices writes values as `"a", "b" or "c"`.
func listChoices(values []any) string {
	texts := make([]string, len(values))
	for i, value := range values {
		text, _ := jsontext.Marshal(value)
		texts[i] = string(text)
	}
	if last := len(texts) - 1; last > 0 {
		return clip.Brief(strings.Join(texts[:last], ", ")+" or "+texts[last], 400)
	}
	return strings.Join(texts, "")
}

// libraryReason unwraps an error of the jsonschema library, which says
// "validating /properties/x: …" once for each level of the schema.
func libraryReason(err error) (path, reason string) {
	for inner := errors.Unwrap(err); inner != nil; err, inner = inner, errors.Unwrap(inner) {
		place := strings.TrimSuffix(err.Error(), ": "+inner.Error())
		if rest, ok := strings.CutPrefix(place, "validating /properties/"); ok {
			path = strings.NewReplacer("/properties/", ".", "/items", "[]", "/propertyNames", "").Replace(rest)
		}
	}
	return path, clip.Brief(err.Error(), 400)
}
