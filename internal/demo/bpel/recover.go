package bpel

import "errors"

// ErrNotRecoverable is returned by Recover for an unknown id.
var ErrNotRecoverable = errors.New("no recoverable activity or message has this id")

// Recover retries the activity or message whose Activity.Key or Message.GUID is id.
// As in a real engine, a nil error means that the retry was accepted, not that it succeeded.
func (e *Engine) Recover(id string) error {
	retryItem := e.retryFuncs[id]
	if retryItem == nil {
		return ErrNotRecoverable
	}
	err := retryItem()
	if err == nil {
		delete(e.retryFuncs, id)
	}
	return err
}
