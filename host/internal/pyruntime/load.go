package pyruntime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A LoadError says where and why a plugin failed to load.
type LoadError struct {
	Place
	Message   string `json:"message"`
	Traceback string `json:"traceback"`

	// NameTaken reports that a tool was refused, perhaps over a name that will come free.
	NameTaken bool `json:"-"`
	// Crashed reports that Python ended or froze during the load.
	Crashed bool `json:"-"`
	// OthersRan reports that another plugin was running then, and may be the cause.
	OthersRan bool `json:"-"`
}

func (e *LoadError) Error() string { return e.Message }

// Load imports a plugin, runs its register function and puts its tools in the
// registry, in place of those of an earlier copy. A limit of 0 is none. Any
// error but that of ctx is a *LoadError, and leaves the registry as it was.
func (r *Runtime) Load(ctx context.Context, name string, spec LoadSpec, limit time.Duration) (*Plugin, error) {
	s := r.scheduler
	p := &Plugin{
		runtime: r, name: name, entry: spec.Entry, hookOptions: spec.Hooks, gone: make(chan struct{}),
		batch: s.opts.Registry.Stage(Source(name)), declared: make(map[string]declaration),
		turns: queue{limit: 1}, concurrent: make(map[string]*queue),
	}
	s.mu.Lock()
	p.box = 2 * s.newID() // Python gives its requests the odd ones
	r.plugins[p.box] = p
	if isClosed(r.lost) {
		p.drop(&loss{reason: r.loss})
	}
	s.mu.Unlock()

	limited, cancel := ctx, context.CancelFunc(func() {})
	if limit > 0 {
		limited, cancel = context.WithTimeout(ctx, limit)
	}
	defer cancel()
	body, _ := json.Marshal(spec) // text, numbers and booleans
	c := &call{op: opLoad, tool: "-", body: body}
	answer, err := p.run(limited, c)
	timedOut := errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
	if timedOut {
		c.awaitPlace(ctx)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	failure := &LoadError{}
	switch {
	case ctx.Err() != nil:
		p.retire()
		return nil, ctx.Err()
	case timedOut:
		failure.Message = fmt.Sprintf("loading timed out after %v (JAIGENT_LOAD_TIMEOUT sets the limit)", limit)
		if c.stopping != nil {
			failure.Place = c.stopping.place
		}
		if p.loss != nil {
			failure.Message += fmt.Sprint(" and it ", p.loss.reason)
		}
	case p.loss != nil:
		failure.Message = fmt.Sprintf("it %v while loading", p.loss.reason)
	case err != nil:
		failure.Message = err.Error()
	case answer.kind == "error":
		if json.Unmarshal(answer.body, failure) != nil {
			failure.Message = string(answer.body)
		}
	default:
		if err = p.batch.Commit(); err == nil {
			p.state = serving
			return p, nil
		}
		p.refused, failure.Message = true, err.Error()
	}
	failure.NameTaken = p.refused
	if p.loss != nil {
		failure.Crashed = true
		failure.OthersRan = !slices.Equal(p.loss.suspects, []string{name})
	}
	p.retire()
	return nil, failure
}

// awaitPlace waits until Python has said where an abandoned call is, or never will.
func (c *call) awaitPlace(ctx context.Context) {
	if c.stopping == nil { // it ended as its time ran out
		return
	}
	select {
	case <-c.stopping.heard:
	case <-c.done:
	case <-ctx.Done():
	}
}

// WarmUp has encoding/json study the types of a load, which takes about as long
// as loading a small plugin. It is for while Python is starting.
func WarmUp() {
	_, _ = json.Marshal(LoadSpec{Settings: map[string]any{"": json.Number("0")}})
	_ = json.Unmarshal([]byte(`{"name":""}`), new(declaration))
}
