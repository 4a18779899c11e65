package access

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Forms keeps the dashboard's answers to forms for an hour. An answer may show a new API key or a user's ID,
// so each is encrypted with a secret that the store does not hold.
type Forms struct {
	meta      *keyspace.Shard
	anonymous bool
}

var formKey = kinds.Add(keyspace.Kind{
	Name:   "form",
	Meta:   true,
	Type:   keyspace.String,
	List:   keyspace.Unlisted,
	Backup: keyspace.NotCopied,
	Erase:  keyspace.HoldsNoUser,
	Usage:  keyspace.StaysSmall,
})

const (
	formLifetime = time.Hour
	// Two hex digits make 256 places, so strangers can use 32 MiB at most.
	anonymousDigits   = 2
	maxAnonymousBytes = 128 << 10
)

// Anonymous returns the part for people who have not signed in. A new value there may replace another person's.
func (f *Forms) Anonymous() *Forms { return &Forms{f.meta, true} }

func (f *Forms) key(secret string) string {
	name := codec.Digest(secret)
	if f.anonymous {
		name = name[:anonymousDigits]
	}
	return formKey.Named(f.meta, name)
}

func cipherOf(secret string) cipher.AEAD {
	key := sha256.Sum256([]byte("form " + secret))
	block, _ := aes.NewCipher(key[:]) // these fail only for a key of another size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// decrypt returns nil for what was saved under another secret.
func decrypt(secret string, sealed []byte) []byte {
	data, _ := cipherOf(secret).Open(nil, nil, sealed, nil)
	return data
}

// Claim saves data unless the secret has some already. It returns that earlier data, or nil.
func (f *Forms) Claim(ctx context.Context, secret string, data []byte) (earlier []byte, err error) {
	sealed := cipherOf(secret).Seal(nil, nil, data, nil)
	var held *redis.StringCmd
	err = f.meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.SetArgs(ctx, f.key(secret), sealed, redis.SetArgs{Mode: "NX", TTL: formLifetime})
		held = p.Get(ctx, f.key(secret)) // unlike the reply to SET, this is right when the driver resends both
	})
	if err != nil || bytes.Equal(conn.Bytes(held), sealed) {
		return nil, err
	}
	return decrypt(secret, conn.Bytes(held)), nil
}

// Save keeps data under a secret, and reports whether it was small enough.
func (f *Forms) Save(ctx context.Context, secret string, data []byte) (saved bool, err error) {
	if f.anonymous && len(data) > maxAnonymousBytes {
		return false, nil
	}
	err = f.meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.Set(ctx, f.key(secret), cipherOf(secret).Seal(nil, nil, data, nil), formLifetime)
	})
	return err == nil, err
}

// Find returns the data under a secret, or nil.
func (f *Forms) Find(ctx context.Context, secret string) ([]byte, error) {
	sealed, err := f.meta.DB.Get(ctx, f.key(secret))
	return decrypt(secret, sealed), err
}

// Delete removes the data under a secret.
func (f *Forms) Delete(ctx context.Context, secret string) error {
	return f.meta.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Del(ctx, f.key(secret)) })
}
