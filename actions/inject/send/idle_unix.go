//go:build unix

package send

import (
	"errors"
	"net"
	"syscall"
)

// isOpenAndIdle reports whether the peer has neither closed socket nor sent data. It does not block.
func isOpenAndIdle(socket net.Conn) bool {
	rawConn, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return false
	}
	var peekErr error
	err = rawConn.Control(func(fd uintptr) {
		_, _, peekErr = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
	})
	return err == nil && errors.Is(peekErr, syscall.EAGAIN)
}
