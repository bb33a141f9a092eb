package fakeoracle

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

const (
	charsetUTF8       = 873
	verifier11g       = 6949
	connectDataOffset = 62
)

// performHandshake negotiates an old protocol version, which has the shortest messages, without encryption.
func (s *session) performHandshake() {
	_, body := s.readPacket()
	descriptor := body[min(connectDataOffset, len(body)):]
	if len(descriptor) == 0 { // a long descriptor is sent in a separate packet
		_, descriptor = s.readPacket()
	}
	s.withLock(func() { s.stats.Addresses = append(s.stats.Addresses, string(descriptor)) })
	switch s.consumeFault(NoHandshake, TruncatedAccept) {
	case NoHandshake:
		s.discardPackets()
	case TruncatedAccept:
		s.writePacket(packetAccept, []byte{1})
		s.discardPackets()
	}
	s.writePacket(packetAccept, message{0x01, 0x3A, 0, 0, 0x7F, 0xFF, 0x7F, 0xFF, 0, 1, 0, 0, 0, 32}.addZeros(10))

	s.readPacket()
	s.sendMessage(message{1, 6, 0}.addBytes([]byte(strings.Repeat("x", 49))...).addBytes(0).
		addBytes(charsetUTF8&0xFF, charsetUTF8>>8, 1, 0, 0).
		addBytes(0, 11).addZeros(9).addBytes(0x07, 0xD0). // the national character set
		addValue([]byte{6, 1, 0, 0, 2, 0, 0, 3}).addValue([]byte{2, 1}))
	s.readPacket()
	s.sendMessage(message{2, 128, 0, 0, 0, 60, 60, 60, 128, 0, 0, 0, 0}) // time zone UTC, no type conversions
}

// logIn verifies the password with the 11g challenge. Like Oracle, it keeps the socket open after a rejection.
func (s *session) logIn() {
	salt, serverKey := []byte("0123456789"), make([]byte, 48)
	_, _ = rand.Read(serverKey)
	hash := sha1.Sum(append([]byte(Password), salt...))
	key := append(hash[:], 0, 0, 0, 0)

	_, loginRequest := s.readPacket()
	errorCode := 0
	s.withLock(func() { s.stats.LoginCount++; errorCode = s.rejectionCode })
	s.sendMessage(message{8}.addNumber(2).
		addText("AUTH_SESSKEY").addText(hex.EncodeToString(applyCipher(cipher.NewCBCEncrypter, key, serverKey))).
		addNumber(0).
		addText("AUTH_VFR_DATA").addText(hex.EncodeToString(salt)).addNumber(verifier11g).appendOK())

	_, authRequest := s.readPacket()
	combinedKey := make([]byte, len(serverKey))
	clientKey := applyCipher(cipher.NewCBCDecrypter, key, parseLoginField(authRequest, "AUTH_SESSKEY"))
	subtle.XORBytes(combinedKey, serverKey, clientKey)
	firstHash, secondHash := md5.Sum(combinedKey[16:32]), md5.Sum(combinedKey[32:40])
	sessionKey := slices.Concat(firstHash[:], secondHash[:8])
	password := applyCipher(cipher.NewCBCDecrypter, sessionKey, parseLoginField(authRequest, "AUTH_PASSWORD"))
	if errorCode == 0 && (!bytes.Contains(loginRequest, []byte(User)) || !bytes.Contains(password, []byte(Password))) {
		errorCode = 1017
	}
	if errorCode != 0 {
		s.sendError(errorCode, "logon denied")
		s.discardPackets()
	}
	s.sendMessage(message{8}.addNumber(2).addText("AUTH_SESSION_ID").addText("7").addNumber(0).
		addText("AUTH_SERIAL_NUM").addText("9").addNumber(0).appendOK())
	s.readPacket()
	s.sendMessage(message{8}.addText("Fake Oracle").addNumber(0x0B200400))
}

// parseLoginField returns the hex-decoded value of the field name in request.
func parseLoginField(request []byte, name string) []byte {
	_, suffix, _ := bytes.Cut(request, []byte(name))
	w := wire{unreadBytes: suffix}
	w.readNumber()
	fieldValue, _ := hex.DecodeString(string(w.readValue()))
	return fieldValue
}

func applyCipher(newMode func(cipher.Block, []byte) cipher.BlockMode, key, input []byte) []byte {
	block, _ := aes.NewCipher(key) // key is 24 bytes, a valid AES-192 key length
	output := make([]byte, len(input))
	newMode(block, make([]byte, aes.BlockSize)).CryptBlocks(output, input)
	return output
}

// sendError sends a break marker, reads the client's acknowledgement, and then sends errorCode and errorText.
func (s *session) sendError(errorCode int, errorText string) {
	s.writePacket(packetMarker, []byte{1, 0, 1})
	s.readPacket()
	s.writePacket(packetMarker, []byte{1, 0, 2})
	s.sendMessage(message{}.appendStatus(0, 0, errorCode, fmt.Sprintf("ORA-%05d: %s", errorCode, errorText)))
}

func (s *session) discardPackets() {
	for {
		s.readPacket()
	}
}
