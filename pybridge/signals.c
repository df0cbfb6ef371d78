//go:build cgo

// Keeps the signal handlers of C libraries from harming Go.

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>

#include "bridge.h"

// The signals that stop the process belong to Go.
static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction go_handlers[COUNT(stop_signals)];

void bridge_restore_signals(void) {
	for (size_t i = 0; i < COUNT(stop_signals); i++) sigaction(stop_signals[i], &go_handlers[i], NULL);
}

// A forked child has Go's handlers but no Go to act on them, so without this
// nothing but SIGKILL would end a multiprocessing worker.
static void default_signals(void) {
	for (size_t i = 0; i < COUNT(stop_signals); i++) {
		if (go_handlers[i].sa_handler != SIG_IGN) signal(stop_signals[i], SIG_DFL);
	}
}

void bridge_note_signals(void) {
	for (size_t i = 0; i < COUNT(stop_signals); i++) sigaction(stop_signals[i], NULL, &go_handlers[i]);
	pthread_atfork(NULL, NULL, default_signals);
}

#ifdef __GLIBC__

// A handler without SA_ONSTACK would run on a goroutine's small stack, and Go
// ends the process when it notices one. The dynamic linker finds these two in
// the executable before the C library's, so every handler gets the flag.

extern int __sigaction(int, const struct sigaction *, struct sigaction *);

__attribute__((weak)) int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
	if (!action) return __sigaction(number, NULL, old);
	struct sigaction on_stack = *action;
	on_stack.sa_flags |= SA_ONSTACK;
	return __sigaction(number, &on_stack, old);
}

__attribute__((weak)) sighandler_t signal(int number, sighandler_t handler) {
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART}, old;
	return sigaction(number, &action, &old) < 0 ? SIG_ERR : old.sa_handler;
}

#endif
