package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"jaigent/registry"
)

// slowStart is how long Start waits before it says what for.
const slowStart = 5 * time.Second

// A Set runs the servers of one registry. Its methods are safe for concurrent use.
type Set struct {
	cfg          Config
	registry     *registry.Registry
	ctx          context.Context // ends at Close
	cancel       context.CancelFunc
	toolsChanged atomic.Bool
	stopping     sync.WaitGroup

	mu       sync.Mutex
	read     bool
	infos    []Info
	servers  map[string]*server // the infos with no status, by name
	wanted   func(Info) bool    // as given to Start; nil before
	reported map[string]bool
}

// NewSet returns a Set that has read and started nothing.
func NewSet(cfg Config, tools *registry.Registry) *Set {
	ctx, cancel := context.WithCancel(context.Background())
	return &Set{cfg: cfg, registry: tools, ctx: ctx, cancel: cancel, reported: map[string]bool{}}
}

// refresh reads the files, and stops the servers whose entries have changed or
// may no longer run. It needs the lock.
func (s *Set) refresh() {
	old := s.servers
	s.read, s.infos, s.servers = true, find(s.cfg), map[string]*server{}
	for _, info := range s.infos {
		if info.Status != "" {
			continue
		}
		if kept := old[info.Name]; kept != nil && kept.entry.digest() == info.digest() {
			s.servers[info.Name] = kept
			delete(old, info.Name)
		} else {
			s.servers[info.Name] = newServer(s, info)
		}
	}
	s.stop(old)
}

// stop needs the lock.
func (s *Set) stop(servers map[string]*server) {
	for _, server := range servers {
		server.retire()
		s.stopping.Go(server.stop)
	}
}

// A member is an info with its server, which is nil if it may not start.
type member struct {
	Info
	server *server
}

func (s *Set) members() []member {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.read {
		s.refresh()
	}
	members := make([]member, len(s.infos))
	for i, info := range s.infos {
		members[i].Info = info
		if info.Status == "" {
			members[i].server = s.servers[info.Name]
		}
	}
	return members
}

// Servers lists the entries by name, with what has become of them so far.
func (s *Set) Servers() (infos []Info) {
	for _, m := range s.members() {
		if m.server != nil {
			m.Info = m.server.describe(m.Info)
		}
		infos = append(infos, m.Info)
	}
	return infos
}

// Start starts the wanted servers side by side, and returns when each has
// registered its tools or has been reported, or when ctx ends. Reload goes on
// to start the wanted servers that are added later.
func (s *Set) Start(ctx context.Context, wanted func(Info) bool) {
	s.mu.Lock()
	s.wanted = wanted
	s.mu.Unlock()

	var started []member
	var attempts []*attempt
	var previous <-chan struct{} // keeps the tools in one order, which a provider's cache needs
	for _, m := range s.members() {
		if !wanted(m.Info) {
			continue
		}
		if m.server == nil {
			s.reportEntry(m.Info)
			continue
		}
		a := m.server.start(0, previous)
		started = append(started, m)
		attempts = append(attempts, a)
		previous = a.done
	}
	for i, a := range attempts {
		slow := time.AfterFunc(slowStart, func() { s.cfg.Notify("waiting for server " + started[i].Name + " to start") })
		s.reportAttempt(ctx, started[i].server, a)
		slow.Stop()
	}
}

// Reload takes in changes to the files, if they have been read. With again, it
// tries the failed servers once more and waits as Start does.
func (s *Set) Reload(ctx context.Context, again bool) {
	s.mu.Lock()
	if s.read && s.ctx.Err() == nil {
		s.refresh()
	}
	if again {
		clear(s.reported)
	}
	wanted := s.wanted
	s.mu.Unlock()
	if wanted == nil {
		return
	}
	if again {
		s.Start(ctx, wanted)
		return
	}
	for _, m := range s.members() {
		switch {
		case !wanted(m.Info):
		case m.server == nil:
			s.reportEntry(m.Info)
		case m.server.latest() == nil:
			go s.reportAttempt(ctx, m.server, m.server.start(0, nil))
		}
	}
}

// reportEntry tells the user, once, of an entry that needs their attention.
func (s *Set) reportEntry(info Info) {
	message := fmt.Sprintf("server %s: skipped: %s", info.Name, info.Error)
	if info.Unread {
		message = info.Error
	}
	s.mu.Lock()
	repeated := s.reported[message]
	s.reported[message] = true
	s.mu.Unlock()
	if !repeated && (info.Status == Failed || info.Status == Untrusted) {
		s.cfg.NotifyStatus(message)
	}
}

func (s *Set) reportAttempt(ctx context.Context, server *server, a *attempt) {
	if _, err := a.wait(ctx); err != nil && ctx.Err() == nil && server.ctx.Err() == nil {
		s.cfg.NotifyStatus(fmt.Sprintf("server %s: skipped: %v", server.name, err))
	}
}

// Provide starts the server that a tool of this name would belong to, if it is
// allowed. Its error says why that server has no tools.
func (s *Set) Provide(ctx context.Context, tool string, allowed func(Info) bool) error {
	if !strings.Contains(tool, separator) {
		return nil
	}
	members := slices.DeleteFunc(s.members(), func(m member) bool {
		return !m.Unread && !strings.HasPrefix(tool, Prefix(m.Name)) || !allowed(m.Info)
	})
	if i := slices.IndexFunc(members, func(m member) bool { return m.server != nil }); i >= 0 {
		if _, err := members[i].server.start(retryTime, nil).wait(ctx); err != nil {
			return fmt.Errorf("server %s did not start: %w", members[i].Name, err)
		}
		return nil
	}
	if i := slices.IndexFunc(members, func(m member) bool { return !m.Unread }); i >= 0 {
		return fmt.Errorf("server %s was not started: %s", members[i].Name, members[i].Error)
	}
	if len(members) > 0 {
		return errors.New(members[0].Error)
	}
	return nil
}

// ToolsChanged reports whether the servers' tools may have changed since it was
// last called.
func (s *Set) ToolsChanged() bool { return s.toolsChanged.Swap(false) }

// Close stops the servers side by side, and returns when no process is left.
func (s *Set) Close() {
	s.mu.Lock()
	s.cancel()
	s.stop(s.servers)
	s.read, s.infos, s.servers = true, nil, nil
	s.mu.Unlock()
	s.stopping.Wait()
}
