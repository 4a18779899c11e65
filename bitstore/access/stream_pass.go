package access

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

// StreamPass stands for a key in the address of the stream of flag changes, as a browser cannot send a header there. It opens nothing else.
func (k *APIKeys) StreamPass(secret string) string { return streamPass(codec.Digest(secret)) }

func streamPass(digest string) string { return codec.Digest("stream " + digest)[:32] }

// CheckStreamPass accepts the pass of a key that may evaluate flags. While Redis is down, it goes by the keys that were last known.
func (k *APIKeys) CheckStreamPass(ctx context.Context, pass string) error {
	_, _ = k.catalog.Recent(ctx)
	isKey := func(e config.Entry[APIKey]) bool {
		return slices.Contains(e.Value.Scopes, ScopeEvaluate) && streamPass(e.Name) == pass
	}
	if slices.ContainsFunc(apiKeySection.In(k.catalog.Last()), isKey) || k.adminDigest != "" && streamPass(k.adminDigest) == pass {
		return nil
	}
	return fault.New(fault.Unauthorized, "pass_invalid", "open the address that a bulk evaluation gives in eventStreams")
}
