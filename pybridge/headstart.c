//go:build cgo

// The head start. Go needs about as long to reach Embed as CPython needs to load
// its library and build its built-in types, so when the last run of the same
// command embedded an interpreter, a thread begins on that before Go's main.
//
// It is only a guess, so the thread stops at a gate: the import of posix. Up to
// there CPython has run no file, copied no environment and opened no stream. Go
// makes every one of its checks as usual, and opens the gate only for the very
// interpreter that it chose. headstart_linux.go writes the plan that is read here.

#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bridge.h"

bridge_plan bridge_head_start;

#ifdef __GLIBC__ // other C libraries do not pass argv to constructors

static uint64_t mix(uint64_t hash, const char *text) { // FNV-1a, with the final NUL
	do hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	while (*text++);
	return hash;
}

// cache_key sums up what decides whether Python is needed, and which.
static uint64_t cache_key(uint64_t hash, char **argv, char **envp) {
	static const char *const prefixes[] = {"PATH=", "HOME=", "VIRTUAL_ENV=", "PYTHON", "JAIGENT_", "XDG_", "PYENV_"};
	int flags = 0; // without any, words after the command and its action cannot matter
	for (char **arg = argv; *arg; arg++) flags |= **arg == '-';
	for (int i = 0; argv[i] && (flags || i < 3); i++) hash = mix(hash, argv[i]);
	for (char **entry = envp; *entry; entry++) {
		for (size_t i = 0; i < COUNT(prefixes); i++) {
			if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0) hash = mix(hash, *entry);
		}
	}
	return hash;
}

static const char *after(const char *field) { return field + strlen(field) + 1; }

static void *begin(void *unused) {
	if (bridge_open(bridge_head_start.library)) bridge_report_start(0);
	else bridge_run(bridge_head_start.executable);
	return NULL;
}

// A plan is fields that each end in NUL: the cache key, the library, the
// executable, and pairs of a file and the state that it must still be in.
__attribute__((constructor)) static void head_start(int argc, char **argv, char **envp) {
	static char cwd[PATH_MAX], text[16384];
	bridge_plan *plan = &bridge_head_start;
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	int use_cache = cache && *cache == '/';
	if (!(use_cache || (home && *home == '/')) || !getcwd(cwd, sizeof cwd)) return;
	uint64_t place = mix(0xcbf29ce484222325, cwd), key = cache_key(place, argv, envp);
	snprintf(plan->cache_key, sizeof plan->cache_key, "%" PRIx64, key);
	// A folder has a few slots, so plans neither pile up nor often evict each other.
	snprintf(plan->path, sizeof plan->path, "%s%s/jaigent/python/start-%" PRIx64 "-%d", use_cache ? cache : home,
		use_cache ? "" : "/.cache", place, (int)(key >> 60));

	int file = open(plan->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file < 0) return;
	struct stat info;
	ssize_t size = fstat(file, &info) == 0 && info.st_uid == geteuid() ? read(file, text, sizeof text - 4) : 0;
	close(file);
	if (size <= 0 || strcmp(text, plan->cache_key) != 0) return;

	const char *library = after(text), *executable = after(library), *field = after(executable);
	for (; field < text + size && strcmp(field, "end") != 0; field = after(after(field))) {
		char state[80] = "none";
		if (stat(field, &info) == 0) {
			snprintf(state, sizeof state, "%ju %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
		}
		if (strcmp(state, after(field)) != 0) return;
	}
	if (field >= text + size) return; // cut short

	pthread_t thread;
	plan->library = library, plan->executable = executable;
	if (pthread_create(&thread, NULL, begin, NULL) != 0) plan->library = plan->executable = NULL;
}

#endif
