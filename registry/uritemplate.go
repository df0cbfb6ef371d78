package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A uriTemplate matches the URIs of a resource. It is more lenient than RFC
// 6570, since clients do not encode characters such as @ and :.
type uriTemplate struct {
	pattern   *regexp.Regexp
	variables []uriVariable // one for each group
	query     []string      // the names in a final {?a,b}
}

type uriVariable struct {
	name string
	wide bool // it may hold slashes
}

// parseURITemplate also checks that the variables fit the schema of the arguments.
func parseURITemplate(text string, parameters json.RawMessage) (*uriTemplate, error) {
	if scheme, _, found := strings.Cut(text, ":"); !found || scheme == "" || strings.ContainsAny(scheme, "{/ ") {
		return nil, errors.New(`its URI needs a scheme, as in "notes://today"`)
	}
	t := new(uriTemplate)
	if path, query, found := strings.Cut(text, "{?"); found && strings.HasSuffix(query, "}") {
		text, t.query = path, strings.Split(strings.TrimSuffix(query, "}"), ",")
	}
	var pattern strings.Builder
	for text != "" {
		literal, rest, opened := strings.Cut(text, "{")
		expression, rest, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(literal, "}") {
			return nil, errors.New("the braces of its URI do not pair up")
		}
		pattern.WriteString(regexp.QuoteMeta(literal))
		if !opened {
			break
		}
		text = rest
		name := strings.TrimSuffix(strings.TrimPrefix(expression, "+"), "*")
		t.variables = append(t.variables, uriVariable{name, name != expression})
		if name != expression {
			pattern.WriteString("(.+)")
		} else {
			pattern.WriteString("([^/]+)")
		}
	}
	var err error
	if t.pattern, err = regexp.Compile("^" + pattern.String() + "$"); err != nil {
		return nil, err
	}
	return t, t.check(parameters)
}

func (t *uriTemplate) check(parameters json.RawMessage) error {
	var schema struct {
		Properties map[string]json.RawMessage
		Required   []string
	}
	if err := json.Unmarshal(parameters, &schema); err != nil {
		return err
	}
	var inPath []string
	for _, variable := range t.variables {
		inPath = append(inPath, variable.name)
	}
	all := slices.Concat(inPath, t.query)
	for i, name := range all {
		if schema.Properties[name] == nil {
			return fmt.Errorf("its URI has {%s}, but its function's parameters are %q", name, slices.Sorted(maps.Keys(schema.Properties)))
		}
		if slices.Index(all, name) != i {
			return fmt.Errorf("its URI has {%s} twice", name)
		}
	}
	for _, name := range schema.Required {
		if !slices.Contains(inPath, name) {
			return fmt.Errorf("nothing fills its parameter %q; put {%s} in its URI, or give it a default", name, name)
		}
	}
	return nil
}

// match returns the decoded value of each variable. A value is often joined to
// a folder's path, so one that would lead out of that folder does not match.
func (t *uriTemplate) match(uri string) (map[string]string, bool) {
	args := make(map[string]string)
	if t.query != nil {
		var query string
		uri, query, _ = strings.Cut(uri, "?")
		given, err := url.ParseQuery(query)
		if err != nil {
			return nil, false
		}
		for _, name := range t.query {
			if given.Has(name) {
				args[name] = given.Get(name)
			}
		}
	}
	groups := t.pattern.FindStringSubmatch(uri)
	if groups == nil {
		return nil, false
	}
	for i, variable := range t.variables {
		value, err := url.PathUnescape(groups[i+1])
		if err != nil { // a bare %
			value = groups[i+1]
		}
		if slices.Contains(strings.Split(value, "/"), "..") || !variable.wide && value[0] == '/' {
			return nil, false
		}
		args[variable.name] = value
	}
	return args, true
}
