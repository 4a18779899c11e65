// Package codec makes the texts that are stored: JSON, tokens and digests.
package codec

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Encode returns the JSON of one of the store's own types, all of which can be marshalled.
func Encode[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Decode reads what [Encode] wrote.
func Decode[T any](text string) (value T, err error) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, fmt.Errorf("a stored %T is damaged: %w", value, err)
	}
	return value, nil
}

// TokenLength is the length of every token.
const TokenLength = 8

// NewToken names one write. It tells a resent script from a new one, and versions what the write changes.
func NewToken() string {
	var b [6]byte
	_, _ = rand.Read(b[:]) // never fails
	return base64.RawURLEncoding.EncodeToString(b[:])
}

// NewID names something that staff have saved. It is safe in an address.
func NewID() string { return Digest(NewToken())[:12] }

// Digest is stored in place of a random secret, or of text that must not be kept.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// NewSigningSecret returns a secret as Standard Webhooks writes it.
func NewSigningSecret() string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()+rand.Text()[:6]))
}
