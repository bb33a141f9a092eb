package fakeoracle

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"runtime"
	"slices"
)

// These constants are the TNS packet type codes.
const (
	packetAccept = 2
	packetData   = 6
	packetMarker = 12
)

const packetSize = 0x7000

// wire reads and writes the packets of one connection. On an I/O error it calls runtime.Goexit.
type wire struct {
	socket      net.Conn
	unreadBytes []byte
}

func (w *wire) exitOnError(err error) {
	if err != nil {
		runtime.Goexit()
	}
}

func (w *wire) readPacket() (packetType byte, body []byte) {
	var header [8]byte
	_, err := io.ReadFull(w.socket, header[:])
	w.exitOnError(err)
	body = make([]byte, max(8, binary.BigEndian.Uint16(header[:]))-8)
	_, err = io.ReadFull(w.socket, body)
	w.exitOnError(err)
	return header[4], body
}

func (w *wire) writePacket(packetType byte, body []byte) {
	header := binary.BigEndian.AppendUint16(nil, uint16(8+len(body)))
	_, err := w.socket.Write(slices.Concat(header, []byte{0, 0, packetType, 0, 0, 0}, body))
	w.exitOnError(err)
}

func (w *wire) sendMessage(m message) {
	for chunk := range slices.Chunk(m, packetSize) {
		w.writePacket(packetData, append([]byte{0, 0}, chunk...))
	}
}

// readBytes reads byteCount bytes, which may span several packets.
func (w *wire) readBytes(byteCount int) []byte {
	for len(w.unreadBytes) < byteCount {
		packetType, body := w.readPacket()
		if packetType == packetData {
			w.unreadBytes = append(w.unreadBytes, body[2:]...)
		}
	}
	consumedBytes := w.unreadBytes[:byteCount]
	w.unreadBytes = w.unreadBytes[byteCount:]
	return consumedBytes
}

// readRemainder returns the unread bytes of the current packet.
func (w *wire) readRemainder() []byte { return w.readBytes(len(w.unreadBytes)) }

func (w *wire) readByte() byte { return w.readBytes(1)[0] }

// readNumber reads a length byte and a big-endian integer of that length.
func (w *wire) readNumber() (number int) {
	for _, b := range w.readBytes(int(w.readByte())) {
		number = number<<8 | int(b)
	}
	return number
}

// skipFields skips one encoded number for each 'n' in layout, and one byte for each 'b'.
func (w *wire) skipFields(layout string) {
	for _, fieldType := range layout {
		if fieldType == 'n' {
			w.readNumber()
		} else {
			w.readByte()
		}
	}
}

const chunkedMarker = 0xFE

func (w *wire) readValue() (valueBytes []byte) {
	lengthByte := w.readByte()
	if lengthByte != chunkedMarker {
		return w.readBytes(int(lengthByte))
	}
	for lengthByte = w.readByte(); lengthByte > 0; lengthByte = w.readByte() {
		valueBytes = append(valueBytes, w.readBytes(int(lengthByte))...)
	}
	return valueBytes
}

// message is an encoded response. Each of its methods appends a field and returns the result.
type message []byte

func (m message) addBytes(b ...byte) message { return append(m, b...) }

func (m message) addZeros(byteCount int) message { return append(m, make([]byte, byteCount)...) }

func (m message) addNumber(number int) message {
	digits := bytes.TrimLeft(binary.BigEndian.AppendUint64(nil, uint64(number)), "\x00")
	return m.addBytes(byte(len(digits))).addBytes(digits...)
}

func (m message) addValue(valueBytes []byte) message {
	if len(valueBytes) <= 0xFC {
		return m.addBytes(byte(len(valueBytes))).addBytes(valueBytes...)
	}
	m = m.addBytes(chunkedMarker)
	for chunk := range slices.Chunk(valueBytes, 0x40) {
		m = m.addValue(chunk)
	}
	return m.addBytes(0)
}

func (m message) addText(text string) message { return m.addNumber(len(text)).addValue([]byte(text)) }

// appendStatus appends the final status record of a response. An errorCode other than 0 or codeNoDataFound is an error.
func (m message) appendStatus(rowCount, cursorID, errorCode int, errorText string) message {
	m = m.addBytes(4).addNumber(rowCount).addNumber(errorCode).addZeros(2).addNumber(cursorID).addZeros(21)
	if errorCode != 0 {
		m = m.addValue([]byte(errorText + "\n"))
	}
	return m
}

func (m message) appendOK() message { return m.appendStatus(0, 0, 0, "") }
