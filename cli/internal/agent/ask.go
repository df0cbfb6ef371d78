package agent

import (
	"context"
	"errors"
	"fmt"

	"jaigent/cli/internal/provider"
)

// ask gets the next message, making room for it if the context overflows.
func (r *run) ask(ctx context.Context, system string, noCalls bool) (provider.Reply, error) {
	req := r.request(system)
	req.Tools, req.NoCalls = r.offeredTools(), noCalls
	r.report(&req)
	reply, err := r.send(ctx, req)
	for _, keep := range []retention{{keepOnRequest, true}, {1, true}, {0, true}, {0, false}} {
		if !isOverflow(err) {
			break
		}
		shortened, failure := r.compact(ctx, keep)
		if ctx.Err() != nil {
			return provider.Reply{}, ctx.Err()
		} else if failure != nil {
			return provider.Reply{}, fmt.Errorf("%w\nThe conversation is too long for %s, and could not be compacted: %w", err, r.model, failure)
		}
		if shortened {
			reply, err = r.send(ctx, req)
		}
	}
	if isOverflow(err) {
		err = fmt.Errorf("%w\nThe prompt is too long for %s, with the instructions and %d tools: shorten it, or choose a model with a larger context", err, r.model, len(req.Tools))
	}
	return reply, err
}

// report passes on to the run's events what req's reply brings as it arrives.
func (r *run) report(req *provider.Request) {
	if r.events.Text != nil {
		req.OnText = func(delta string) { r.emit(func(e Events) { e.Text(delta) }) }
	}
	if r.events.Reasoning != nil {
		req.OnReasoning = func(delta string) { r.emit(func(e Events) { e.Reasoning(delta) }) }
	}
	if r.events.Composing != nil {
		req.OnComposing = func(tool string, size int) { r.emit(func(e Events) { e.Composing(tool, size) }) }
	}
}

// send completes req with the history as it is now.
func (r *run) send(ctx context.Context, req provider.Request) (provider.Reply, error) {
	req.Messages = r.history
	reply, err := r.complete(ctx, req)
	if failure, ok := errors.AsType[*provider.Error](err); ok && failure.BadCall && req.NoCalls {
		// The earlier calls lead the model to make another, so it gets them as prose.
		req.Tools = nil
		req.Messages = []provider.Message{{
			Role: provider.RoleUser,
			Text: "<transcript>\n" + transcript(r.history) + "</transcript>\n\nWrite the assistant's next message, in words alone. There are no tools.",
		}}
		reply, err = r.complete(ctx, req)
	}
	if err == nil {
		r.contextTokens = reply.Usage.Total()
	}
	if reply.Marked != nil {
		r.replace(reply.Marked)
	}
	return reply, err
}

func (r *run) request(system string) provider.Request {
	return provider.Request{Model: r.model, System: system, MaxTokens: r.MaxTokens, Temperature: r.Temperature, OnNotice: r.notice, Meter: r.meter}
}

func (r *run) complete(ctx context.Context, req provider.Request) (provider.Reply, error) {
	if r.events.Waiting != nil {
		r.emit(func(e Events) { e.Waiting(true) })
		defer r.emit(func(e Events) { e.Waiting(false) })
	}
	return r.Client.Complete(ctx, req)
}

func isOverflow(err error) bool {
	failure, ok := errors.AsType[*provider.Error](err)
	return ok && failure.Overflow
}
