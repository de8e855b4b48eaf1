package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
)

// FreeAddress returns a loopback HOST:PORT that nothing listens on. The port is
// below those that the kernel hands out, so no connection takes it meanwhile. The
// UDP port of that number is held until the test ends, which keeps every other
// test, in any process, from being given the same one.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	for range 100 {
		port := 12000 + rand.IntN(20000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		tb.Cleanup(func() { claim.Close() })
		if canBind(port) {
			return address
		}
	}
	tb.Fatal("no free port on loopback")
	return ""
}

// canBind does not listen: a program that another test is starting holds a copy
// of each open socket until its exec, and would go on listening.
func canBind(port int) bool {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(socket)
	syscall.CloseOnExec(socket)
	return syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) == nil
}
