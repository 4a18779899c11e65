package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Request is a change of a protected flag that waits for another person. Its JSON is a stored format.
type Request struct {
	ID string `json:"id"`
	Change
	Reason  string    `json:"reason"`
	AskedBy string    `json:"asked_by"`
	AskedAt time.Time `json:"asked_at"`
	KeyOf   []string  `json:"key_of,omitempty" doc:"Who made the API key that asked. They cannot approve it."`
	Version string    `json:"version" doc:"That of the flag and its ramp when it was made."`
	IsStale bool      `json:"stale,omitempty" doc:"The flag has changed since, so it cannot be approved."`
}

const maxRequests = 10 // of one flag

var requestSection = &config.Section[Request]{Name: "flag-request", Forget: Request.without}

func (r Request) without(user string) (_ Request, wasListed bool) {
	if r.Settings == nil {
		return r, false
	}
	flag, wasListed := Flag{FlagSettings: *r.Settings}.without(user)
	r.Settings = &flag.FlagSettings
	return r, wasListed
}

// IsOwnOf reports whether someone has asked, or has made the key that did.
func (r Request) IsOwnOf(actor string) bool {
	return slices.ContainsFunc(append([]string{r.AskedBy}, r.KeyOf...), func(name string) bool { return strings.EqualFold(name, actor) })
}

// Waiting is the failure of a change that needs approval. Its request has no ID if it was not made, for lack of a reason.
type Waiting struct{ Request Request }

func (w *Waiting) Error() string { return w.Unwrap().Error() }

func (w *Waiting) Unwrap() error {
	if w.Request.ID == "" {
		return fault.Input("reason", "reason_needed", "flag %s is protected, so give a reason for whoever approves this", w.Request.Key)
	}
	return fault.New(fault.Conflict, "approval_needed", "flag %s is protected, so this waits for another person to approve it",
		w.Request.Key)
}

type reasonKey struct{}

// WithReason says why the flags are changed that are changed with the returned context. A protected flag needs that.
func WithReason(ctx context.Context, reason string) context.Context {
	return context.WithValue(ctx, reasonKey{}, strings.Join(strings.Fields(reason), " "))
}

func reasonIn(ctx context.Context) string {
	reason, _ := ctx.Value(reasonKey{}).(string)
	return reason
}

// approvedKey has the [Request] that the context's actor is approving.
type approvedKey struct{}

func (f Flag) signed(ctx context.Context) Flag {
	f.ChangedBy = audit.ActorOrDefault(ctx)
	f.Reason = reasonIn(ctx)
	if r, isApproved := ctx.Value(approvedKey{}).(Request); isApproved {
		f.ApprovedBy = f.ChangedBy
		f.ChangedBy = r.AskedBy
		f.Reason = r.Reason
	}
	return f
}

// submit carries a change out, or returns the request that waits for it. Switching off and pausing never wait.
func (f *Flags) submit(ctx context.Context, d *catalog.Draft, change Change) (*Request, error) {
	old, _ := flagSection.Get(d.Config, change.Key)
	switchesOff := old.Enabled && change.Settings != nil && !change.Settings.Enabled
	if err := valid.Text("reason", "the reason", reasonIn(ctx), valid.MaxNoteBytes); err != nil {
		if !switchesOff {
			return nil, err
		}
		ctx = WithReason(ctx, fmt.Sprintf("%.120s", reasonIn(ctx)))
	}
	if change.Action == Pause {
		return nil, f.carryOut(ctx, d, change)
	}
	if !old.IsProtected() { // otherwise whoever approves sees the obstacles
		before := d.Config
		if err := f.carryOut(ctx, d, change); err != nil {
			return nil, err
		}
		return nil, f.checkStaysOnInApps(ctx, before, d.Config, change.Key)
	}
	if switchesOff {
		old.Enabled = false
		if err := f.carryOut(ctx, d, Change{Key: change.Key, Settings: &old.FlagSettings}); err != nil {
			return nil, err
		}
	}
	r := Request{Change: change, Reason: reasonIn(ctx), AskedBy: audit.ActorOrDefault(ctx), AskedAt: f.clock.Now().Truncate(time.Second)}
	r.KeyOf = f.creators(d.Config, r.AskedBy)
	r.Version = versionOf(d.Config, change.Key)
	after, err := f.tryOut(ctx, d.Config, change)
	if err != nil || versionOf(after, change.Key) == r.Version {
		return nil, err
	}
	for _, open := range requestsFor(d.Config, change.Key) {
		if !open.IsStale && codec.Encode(open.Change) == codec.Encode(change) {
			return &open, nil
		}
	}
	if r.Reason == "" && !switchesOff {
		return nil, &Waiting{Request: r}
	}
	r.ID = codec.NewID()
	return &r, d.Do(func(c *config.Config, e *catalog.Edit) error { return f.putRequest(c, after, e, r) })
}

// putRequest also removes the flag's stale ones.
func (f *Flags) putRequest(c, after *config.Config, e *catalog.Edit, r Request) error {
	waiting := 0
	for _, other := range requestsFor(c, r.Key) {
		if other.IsStale {
			requestSection.Remove(e, other.ID)
		} else {
			waiting++
		}
	}
	if waiting >= maxRequests {
		return fault.New(fault.Conflict, "too_many_requests", "flag %s has %d requests that wait; reject some first", r.Key, maxRequests)
	}
	requestSection.Put(e, r.ID, r)
	e.Audit(audit.Entry{Action: "flag.request", Subject: r.Key, Reason: r.Reason})
	next, _ := flagSection.Get(after, r.Key)
	news := notices.FlagNews{Flag: r.Key, By: r.AskedBy, Reason: r.Reason, Enabled: next.Enabled, Percent: next.Percent}
	news.Fields = fieldsIn(differences(c, after, r.Key))
	f.tell(e, notices.FlagRequested, r.ID, news)
	return nil
}

// requestsFor returns those of a flag, or with "" of all, oldest first.
func requestsFor(c *config.Config, key string) []Request {
	all := []Request{}
	for _, entry := range requestSection.In(c) {
		if r := *entry.Value; key == "" || r.Key == key {
			r, _ = codec.Decode[Request](codec.Encode(r)) // a copy
			r.IsStale = r.Version != versionOf(c, r.Key)
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b Request) int { return a.AskedAt.Compare(b.AskedAt) })
	return all
}

// Requests returns those of a flag, or with "" of all flags, oldest first.
func (f *Flags) Requests(ctx context.Context, key string) ([]Request, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return requestsFor(c, key), nil
}

func findRequest(c *config.Config, id string) (Request, error) {
	r, exists := requestSection.Get(c, id)
	if !exists {
		return r, fault.New(fault.NotFound, "request_not_found", "no request has the ID %.40q; someone may have approved or rejected it",
			id)
	}
	return r, nil
}

// Approve carries a request out. The context's actor has to be another than the one who asked.
func (f *Flags) Approve(ctx context.Context, id string) error {
	_, err := f.commit(ctx, func(d *catalog.Draft) error {
		r, err := findRequest(d.Config, id)
		switch {
		case err != nil:
			return err
		case r.IsOwnOf(audit.ActorOrDefault(ctx)):
			return fault.New(fault.Forbidden, "own_request",
				"you have asked for this change, or a key of yours has, so another person has to approve it")
		case r.Version != versionOf(d.Config, r.Key):
			return fault.New(fault.Stale, "request_stale", "flag %s has changed since this was asked for; ask again", r.Key)
		}
		return f.approve(context.WithValue(ctx, approvedKey{}, r), d, r)
	})
	return err
}

func (f *Flags) approve(ctx context.Context, d *catalog.Draft, r Request) error {
	before, _ := flagSection.Get(d.Config, r.Key)
	if err := f.carryOut(ctx, d, r.Change); err != nil {
		return err
	}
	return d.Do(func(c *config.Config, e *catalog.Edit) error {
		requestSection.Remove(e, r.ID)
		e.Audit(audit.Entry{Action: "flag.approve", Subject: r.Key, Reason: r.Reason})
		if flag, _ := flagSection.Get(c, r.Key); flag.Revision > before.Revision {
			return nil
		}
		// Only the ramp has changed. A revision keeps who wanted that.
		_, err := f.put(ctx, c, e, before, Flag{Key: r.Key, FlagSettings: before.FlagSettings}, false)
		return err
	})
}

// Reject removes a request. Whoever has asked can do so too.
func (f *Flags) Reject(ctx context.Context, id string) error {
	if err := valid.Text("reason", "the reason", reasonIn(ctx), valid.MaxNoteBytes); err != nil {
		return err
	}
	return f.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		r, err := findRequest(c, id)
		if err != nil {
			return err
		}
		requestSection.Remove(e, id)
		e.Audit(audit.Entry{Action: "flag.reject", Subject: r.Key, Reason: reasonIn(ctx)})
		f.tell(e, notices.FlagRejected, id,
			notices.FlagNews{Flag: r.Key, By: r.AskedBy, Judge: audit.ActorOrDefault(ctx), Reason: reasonIn(ctx)})
		return nil
	})
}
