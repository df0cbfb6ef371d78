package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A record is the calls that have ended, with their outcomes.
type record struct {
	calls    []Call
	outcomes []Outcome
}

func (rec *record) intercept(ctx context.Context, call *Call, next Handler) (Result, error) {
	result, err := next(ctx, call)
	rec.calls, rec.outcomes = append(rec.calls, *call), append(rec.outcomes, OutcomeOf(ctx, result, err))
	return result, err
}

func hang(ctx context.Context, _ json.RawMessage) (Result, error) {
	<-ctx.Done()
	return Result{}, ctx.Err()
}

// relay calls the tool that its argument names.
func relay(r **Registry) Tool {
	return Tool{Name: "relay", ReadOnly: true, Func: func(ctx context.Context, args json.RawMessage) (Result, error) {
		var to struct{ To string }
		_ = json.Unmarshal(args, &to)
		result, _ := (*r).Call(ctx, to.To, nil)
		return result, nil
	}, Parameters: json.RawMessage(`{"type":"object","properties":{"to":{"type":"string"}}}`)}
}

func TestAnInterceptorSeesEveryOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec record
		r := New(Options{
			Builtins: []Tool{
				says("fine", "x"), says("hidden", "x"), says("denied", "x"), says("unapproved", "x"), {Name: "slow", Func: hang},
				{Name: "broken", Func: func(context.Context, json.RawMessage) (Result, error) { panic("oops") }},
			},
			Timeout: time.Minute, Interceptors: []Interceptor{rec.intercept},
			Allow:   func(tool Tool) bool { return tool.Name != "hidden" },
			Check:   func(_ context.Context, call Call) error { return errorIf(call.Tool.Name == "denied") },
			Approve: func(_ context.Context, tool Tool, _ json.RawMessage) error { return errorIf(tool.Name == "unapproved") },
		})
		for _, name := range []string{"fine", "missing", "hidden", "denied", "unapproved", "broken", "slow"} {
			_, _ = r.Call(t.Context(), name, nil)
		}
		_, _ = r.Call(t.Context(), "fine", json.RawMessage(`[`))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _ = r.Call(ctx, "slow", nil)
		if got, want := fmt.Sprint(rec.outcomes), "[ok refused refused refused refused error timeout error cancelled]"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func errorIf(fails bool) error {
	if fails {
		return errors.New("no")
	}
	return nil
}

func TestANestedCallHasItsParentsCallerAndRights(t *testing.T) {
	var rec record
	var r *Registry
	r = New(Options{
		Builtins: []Tool{relay(&r), says("write", "written")}, Interceptors: []Interceptor{rec.intercept},
		Caller: func() Caller { return Caller{Name: "server"} },
	})
	reader := r.For(Caller{Name: "reader", Allow: Tool.Safe})
	if result, _ := reader.Call(t.Context(), "relay", json.RawMessage(`{"to":"write"}`)); result.Text != `unknown tool "write"` {
		t.Errorf("a reader got %q", result.Text)
	}
	if result, _ := reader.Call(t.Context(), "relay", json.RawMessage(`{"to":"writ"}`)); strings.Contains(result.Text, "write") {
		t.Errorf("a hidden tool was suggested: %s", result.Text)
	}
	if _, err := reader.CallSource(t.Context(), Builtin, "write", nil); !errors.Is(err, ErrUnknownTool) || len(reader.Tools()) != 1 {
		t.Errorf("a reader got %v, and sees %d tools", err, len(reader.Tools()))
	}
	if inner, outer := rec.calls[0], rec.calls[1]; inner.Parent != outer.ID || outer.Parent != "" || inner.ID == outer.ID || inner.Caller.Name != "reader" {
		t.Errorf("inner %+v, outer %+v", inner, outer)
	}
	result, _ := r.Call(t.Context(), "relay", json.RawMessage(`{"to":"write"}`))
	if last := rec.calls[len(rec.calls)-1]; result.Text != "written" || last.Caller.Name != "server" {
		t.Errorf("%s got %q", last.Caller.Name, result.Text)
	}
}

func BenchmarkCall(b *testing.B) {
	r := New(Options{Timeout: time.Minute, Builtins: []Tool{
		{Name: "echo", Func: echo, Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)},
	}})
	b.ReportAllocs()
	for b.Loop() {
		_, _ = r.Call(b.Context(), "echo", json.RawMessage(`{"path":"notes.txt"}`))
	}
}
