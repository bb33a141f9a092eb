package format

import (
	"context"
	"strings"
)

// ErrorLine returns the message of err on one line, with "context canceled" replaced by "interrupted".
func ErrorLine(err error) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted")), " ")
}
