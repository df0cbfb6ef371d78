package plugin

import (
	"context"
	"time"

	"jaigent/host/internal/pyruntime"
)

// A process is a plugin's own, from its start until the pass comes to that
// plugin. Meanwhile it imports the plugin, side by side with the others.
type process struct {
	executable string
	runtime    *pyruntime.Runtime
	loading    *pyruntime.Loading
	err        error // why it did not start
}

func (p *loadPass) startProcess(ctx context.Context, f File) process {
	runtime, err := p.set.ownRuntime(ctx)
	if err != nil {
		return process{err: err}
	}
	defer runtime.Retire()
	return process{executable: p.set.python.Executable, runtime: runtime, loading: runtime.Begin(ctx, f.key(), p.spec(f))}
}

// loadInProcess is load for a plugin that has a process of its own.
func (p *loadPass) loadInProcess(ctx context.Context, f File) (*pyruntime.Plugin, time.Duration, error) {
	began := time.Now()
	own, started := p.processes[f.key()]
	if !started {
		own = p.startProcess(ctx, f)
	}
	delete(p.processes, f.key())
	if own.err == nil {
		own.err = p.set.awaitReady(ctx, own.runtime, own.executable)
	}
	if own.err != nil {
		own.end(own.err)
		return nil, 0, &pyruntime.LoadError{Message: own.err.Error()}
	}
	loaded, err := own.loading.Finish(ctx, p.set.cfg.LoadTimeout)
	return loaded, time.Since(began), err
}

func (own process) end(reason error) {
	if own.runtime != nil {
		own.runtime.End(reason)
	}
}
