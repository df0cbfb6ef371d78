//go:build cgo

package pybridge

import (
	"os"
	"os/signal"
	"syscall"
)

// catchHarmlessSignals keeps the signals that Go drops from ending the process.
// Go drops one only on its own threads: on Python's it raises it again with the
// default action, unless somebody has asked for it. Ignoring them instead would
// pass to children. Python then sees EPIPE and EFBIG, as it expects to.
func catchHarmlessSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGALRM, syscall.SIGVTALRM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGXFSZ, syscall.SIGXCPU, syscall.SIGIO)
}
