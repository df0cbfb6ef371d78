// Package wait has helpers for work that a caller may not want to wait for.
//
// Like every package under an x folder, it is shared by jaigent's own packages
// and is not covered by the compatibility promise.
package wait

import "context"

// IsClosed reports whether done is closed, without waiting.
func IsClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// For returns what do returns, or gives up on it when ctx ends. do itself goes
// on, so nothing else may use what it reads or writes after that.
func For[T any](ctx context.Context, do func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = do()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
