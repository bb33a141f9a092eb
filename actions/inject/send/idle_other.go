//go:build !unix

package send

import (
	"errors"
	"net"
	"os"
	"time"
)

// isOpenAndIdle reports whether the peer has neither closed socket nor sent data. It blocks for up to 1 ms.
func isOpenAndIdle(socket net.Conn) bool {
	_ = socket.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := socket.Read(make([]byte, 1))
	return errors.Is(err, os.ErrDeadlineExceeded)
}
